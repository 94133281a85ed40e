import { CornerDownLeft } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { WatchedEngagement } from '../../core/engagement/steps.ts';
import { api } from '../api/client.ts';
import { Button, Form, Select, TextField, toast, toastFailure } from '../ui/index.ts';
import { readKept, useKept } from '../window/kept.ts';

const FIELD = 'engagement-command';

export function focusCommand(): void {
  document.getElementById(FIELD)?.focus();
}

/** Runs one command at a time, through the journal, and shows the last one's output. */
export function CommandForm({ engagement }: { engagement: WatchedEngagement }): ReactNode {
  const { id, clones } = engagement;
  const running = clones.filter(({ state }) => state === 'running').map(({ name }) => name);
  const [chosen, choose] = useState('');
  const draft = `engagements:command:${id}`;
  const [command, setCommand] = useKept(draft, '');
  const [stopper, setStopper] = useState<AbortController>();
  const [last, setLast] = useState<string>();
  const clone = running.includes(chosen) ? chosen : running[0];
  if (clone === undefined) return null;

  const run = async (): Promise<void> => {
    if (stopper || command.trim() === '') return;
    const stop = new AbortController();
    setStopper(stop);
    try {
      const result = await api.engagements.exec({ id, clone, command }, { signal: stop.signal });
      if ('approval' in result)
        toast(`The command has not run: its approval is ${result.approval}.`, { tone: 'warn' });
      else {
        setLast(`${clone}$ ${command}\n${result.output}`.trimEnd());
        if (readKept(draft) === command) setCommand('');
      }
    } catch (error) {
      if (!stop.signal.aborted) toastFailure(error);
    }
    setStopper(undefined);
  };
  return (
    <Form className="actions engagement-command" onSubmit={run}>
      <Select aria-label="Clone" value={clone} choices={running} onValue={choose} />
      <TextField
        id={FIELD}
        mono
        aria-label="Command"
        placeholder="A command, which is journalled with its output"
        value={command}
        onValue={setCommand}
      />
      {stopper && <Button onClick={() => stopper.abort()}>Cancel</Button>}
      <Button type="submit" icon={CornerDownLeft} busy={Boolean(stopper)}>
        Run
      </Button>
      {last && <pre>{last}</pre>}
    </Form>
  );
}
