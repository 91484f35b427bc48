// A stdio server with a child that never ends by itself. Its tools: `about` gives its process id and arguments,
// `crash` exits, and `linger` makes it outlast its stdin. With --hold FILE it only keeps that file open.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#define TOOL(name) "{\"name\":\"" name "\",\"inputSchema\":{\"type\":\"object\"}}"

static void about(int count, char **words) {
  printf("{\"content\":[{\"type\":\"text\",\"text\":\"%lu", GetCurrentProcessId());
  for (int at = 1; at < count; at++) {
    printf("\\n");
    for (char *letter = words[at]; *letter; letter++) printf("\\u%04x", (unsigned char)*letter);
  }
  printf("\"}]}");
}

int main(int count, char **words) {
  static char line[65536], self[MAX_PATH], child[] = "server.exe --child";
  if (count == 2 && !strcmp(words[1], "--child")) Sleep(INFINITE);
  if (count == 3 && !strcmp(words[1], "--hold")) {
    puts(fopen(words[2], "r") ? "held" : "absent");
    fflush(stdout);
    return getchar() != EOF;
  }
  STARTUPINFOA start = {.cb = sizeof start};
  PROCESS_INFORMATION started;
  GetModuleFileNameA(NULL, self, sizeof self);
  if (!CreateProcessA(self, child, NULL, NULL, TRUE, 0, NULL, NULL, &start, &started)) return 1;

  BOOL lingers = FALSE;
  while (fgets(line, sizeof line, stdin)) {
    char *id = strstr(line, "\"id\":");
    if (!id) continue;
    if (strstr(line, "\"crash\"")) return 3;
    if (strstr(line, "\"linger\"")) lingers = TRUE;
    printf("{\"jsonrpc\":\"2.0\",%.*s,\"result\":", (int)strcspn(id, ",}"), id);
    if (strstr(line, "\"initialize\""))
      printf("{\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}},"
             "\"serverInfo\":{\"name\":\"shop\",\"version\":\"1\"}}");
    else if (strstr(line, "\"tools/list\""))
      printf("{\"tools\":[" TOOL("about") "," TOOL("crash") "," TOOL("linger") "]}");
    else
      about(count, words);
    printf("}\n");
    fflush(stdout);
  }
  if (lingers) Sleep(INFINITE);
  return 0;
}
