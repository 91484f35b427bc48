// Stands where a client would: starts CLIENT_COMMAND on Windows pipes, with CLIENT_PATHEXT as its PATHEXT or with
// none, and copies both ways. A program that Linux starts would have neither such pipes nor a parent.
#include <windows.h>

static WCHAR command[32768], pathext[256];
static HANDLE to_server, from_server;

static void copy(HANDLE from, HANDLE to) {
  char bytes[4096];
  DWORD count;
  while (ReadFile(from, bytes, sizeof bytes, &count, NULL) && count && WriteFile(to, bytes, count, &count, NULL)) {}
  CloseHandle(to);
}

static DWORD WINAPI send_input(void *unused) {
  copy(GetStdHandle(STD_INPUT_HANDLE), to_server);
  return 0;
}

int main(void) {
  GetEnvironmentVariableW(L"CLIENT_COMMAND", command, ARRAYSIZE(command));
  BOOL has_pathext = GetEnvironmentVariableW(L"CLIENT_PATHEXT", pathext, ARRAYSIZE(pathext));
  SetEnvironmentVariableW(L"PATHEXT", has_pathext ? pathext : NULL);

  STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
  CreatePipe(&start.hStdInput, &to_server, NULL, 0);
  CreatePipe(&from_server, &start.hStdOutput, NULL, 0);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  SetHandleInformation(GetStdHandle(STD_INPUT_HANDLE), HANDLE_FLAG_INHERIT, 0);
  SetHandleInformation(GetStdHandle(STD_OUTPUT_HANDLE), HANDLE_FLAG_INHERIT, 0);
  SetHandleInformation(start.hStdInput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SetHandleInformation(start.hStdOutput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  PROCESS_INFORMATION server;
  if (!CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, NULL, &start, &server)) return 125;
  CloseHandle(start.hStdInput);
  CloseHandle(start.hStdOutput);

  CreateThread(NULL, 0, send_input, NULL, 0, NULL);
  copy(from_server, GetStdHandle(STD_OUTPUT_HANDLE));
  DWORD code;
  WaitForSingleObject(server.hProcess, INFINITE);
  GetExitCodeProcess(server.hProcess, &code);
  return code;
}
