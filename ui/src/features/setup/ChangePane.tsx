import type { KeyboardEvent } from "react";
import type { Diff } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { DiffCounts, DiffView } from "../../components/DiffView";
import { SectionHead } from "../../components/SectionHead";
import { keepToastsAbove } from "../../components/Toasts";
import { useActions } from "../../lib/actions/registry";
import { shortenHome } from "../../lib/format/paths";
import { describe, keyOf, restarts, rowsOf } from "./choices";
import { ModeChoice } from "./ModeChoice";
import { SnippetPane } from "./SnippetPane";
import { DoneState, NoChange } from "./states";
import { SignInTrials } from "./TrySignIn";
import type { Setup } from "./useSetup";

/** The arrows scroll the diff while it has the focus, rather than move through the servers. */
function keepArrows(event: KeyboardEvent) {
  if (event.key.startsWith("Arrow")) event.stopPropagation();
}

export function ChangePane({ setup, home }: { setup: Setup; home: string | null }) {
  const { action, plans, done, failures } = setup;
  const finished = setup.isFinished ? done : null;
  const diffs = finished ? [] : plans.flatMap((plan) => plan.preview?.diffs ?? []);
  const [first, ...others] = diffs;
  const { todo } = describe(action, plans);
  const switchLabel = action === "wrap" ? "Review unwrapping" : "Review wrapping";
  useActions("Setup", [
    { label: todo, keys: ["mod+enter"], hint: todo.split(" ")[0], run: setup.apply, disabled: !first },
    {
      label: switchLabel,
      keys: ["u"],
      hint: switchLabel,
      run: setup.switchAction,
      disabled: !setup.canSwitch,
    },
  ]);

  const label = (diff: Diff) => (
    <>
      <span className="mono truncate" data-tooltip={diff.file}>
        {shortenHome(diff.file, home)}
      </span>
      <DiffCounts diff={diff} />
    </>
  );
  const switchButton = setup.canSwitch && (
    <Button once onClick={setup.switchAction} disabled={setup.busy}>
      {switchLabel}
    </Button>
  );
  const pasted = plans.find((plan) => keyOf(plan.request) === setup.snippetOf?.[0]);
  const row = pasted?.preview?.servers.find(({ id }) => id === setup.snippetOf?.[1]);
  if (pasted && row?.snippet) {
    return (
      <SnippetPane
        plan={pasted}
        row={row}
        snippet={row.snippet}
        home={home}
        onClose={() => setup.showSnippet(null)}
      />
    );
  }
  if (finished) {
    return (
      <section className="setup-change" aria-label="The change">
        <DoneState done={finished} home={home} also={switchButton} />
      </section>
    );
  }

  const withChoice = plans.filter((plan) => {
    const { preview } = plan;
    const shared = preview?.mode === "private" ? preview.canBePrivate : preview?.tracked;
    const inPlay = plan.request.servers?.length !== 0 || plan === plans[0];
    return action === "wrap" && shared && inPlay && plan.preview?.servers.length;
  });
  return (
    <section className="setup-change" aria-label="The change">
      <SectionHead title="The exact change" note={first && label(first)}>
        {first && <span className="muted">{setup.busy ? "Writing…" : "Nothing is written yet"}</span>}
      </SectionHead>
      {done && <Banner tone="info">{`${done.title}. ${done.restarts.join(". ")}.`}</Banner>}
      {setup.isOutdated && (
        <Banner
          tone="warn"
          action={
            <Button variant="link" onClick={setup.reread}>
              Show the new change
            </Button>
          }
        >
          A config has changed since this diff was made.
        </Banner>
      )}
      {rowsOf(plans).some((row) => row.picked && row.state === "remote") && (
        <Banner tone="warn">
          A remote server goes through Scry’s bridge, which takes sign-in over from the client. You may have
          to sign in again.
        </Banner>
      )}
      <SignInTrials plans={plans} />
      {failures.map((failure) => (
        <Banner key={failure} tone="error">
          {failure}
        </Banner>
      ))}
      {first ? (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <section className="setup-diffs" aria-label="Diff" tabIndex={0} onKeyDown={keepArrows}>
          <DiffView diff={first} />
          {others.map((diff, at) => (
            <div key={at}>
              <h3>{label(diff)}</h3>
              <DiffView diff={diff} />
            </div>
          ))}
          {diffs.some((diff) => diff.masked) && (
            <p className="setup-masked">[REDACTED] hides a secret here. The file keeps the real value.</p>
          )}
        </section>
      ) : (
        <NoChange setup={setup} home={home} />
      )}
      {withChoice.map(
        (plan) =>
          plan.preview && (
            <ModeChoice
              key={keyOf(plan.request)}
              preview={plan.preview}
              mode={setup.modeOf(plan) ?? plan.preview.mode}
              subject={
                plans.length > 1 || plan.preview.mode === "private"
                  ? shortenHome(plan.preview.file, home)
                  : "This file"
              }
              onChange={(mode) => setup.setMode(plan, mode)}
            />
          ),
      )}
      {(setup.canSwitch || plans.some((plan) => plan.preview?.servers.some((row) => row.offer))) && (
        <footer className="setup-actions" ref={keepToastsAbove}>
          <div className="small muted">
            <p>
              {action === "wrap"
                ? "Scry backs the file up first. Unwrap here to undo the edit."
                : setup.everything
                  ? "This takes Scry out of every config, its own servers too. Past calls stay."
                  : "These servers are recorded now. Their past calls stay in Scry."}
            </p>
            {first && (
              <p>
                {restarts(plans).length > 1 ? "Restart these clients" : restarts(plans).join(". ")} afterwards
                to {action === "wrap" ? "start" : "stop"} recording.
              </p>
            )}
          </div>
          {switchButton}
          <Button once variant="filled" chord="mod+enter" disabled={!setup.canApply} onClick={setup.apply}>
            {todo}
          </Button>
        </footer>
      )}
    </section>
  );
}
