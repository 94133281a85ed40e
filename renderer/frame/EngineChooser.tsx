import { Boxes, Check, Cloud, Laptop, Server, ShipWheel, Trash2 } from 'lucide-react';
import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { Failure } from '../../core/base/errors.ts';
import { failureOf } from '../../core/base/remote-failure.ts';
import { api } from '../api/client.ts';
import {
  Button,
  Dialog,
  FailureNotice,
  Field,
  Form,
  IconButton,
  ListRow,
  Spinner,
  TextField,
  ToneIcon,
} from '../ui/index.ts';
import { refreshEngine, showEngineChooser, useEngine } from './engine-status.ts';
import './engine-chooser.css';

type Choices = Awaited<ReturnType<typeof api.engine.choices>>;

/** What failed, and how to try it again once its host key is trusted. */
interface Refusal {
  failure: Failure;
  subject: string;
  retry(): Promise<unknown>;
}

const icons = {
  default: Laptop,
  ssh: Server,
  devbox: Cloud,
  kubernetes: ShipWheel,
  context: Boxes,
};
const kinds = {
  default: '',
  ssh: '',
  devbox: 'Devbox · ',
  kubernetes: 'Kubernetes · ',
  context: 'Docker context · ',
};
/** The subject of work that is for no row. No remote can have this name. */
const NEW_MACHINE = '+';

interface QuestionProps {
  failure: Failure;
  busy: boolean;
  onTrust(key: { address: string; fingerprint: string }): void;
}

function HostKeyQuestion({ failure, busy, onTrust }: QuestionProps): ReactNode {
  const {
    address = '',
    fingerprint = '',
    key_type = '',
  } = failure.details as Record<string, string>;
  const keyFile = `/etc/ssh/ssh_host_${/ed25519|ecdsa|rsa/.exec(key_type)?.[0] ?? '*'}_key.pub`;
  return (
    <div className="host-key" role="alert">
      <ToneIcon tone="warn" size={16} />
      <div>
        <strong>The host key of {address} is not known yet</strong>
        <code className="host-key-fingerprint">{fingerprint}</code>
        <p className="muted">
          Trust it only if <code>ssh-keygen -lf {keyFile}</code> prints the same on that machine.
        </p>
        <Button variant="primary" busy={busy} onClick={() => onTrust({ address, fingerprint })}>
          Trust and connect
        </Button>
      </div>
    </div>
  );
}

export function EngineChooser(): ReactNode {
  const { status } = useEngine();
  const [listed, setListed] = useState<Choices>();
  const [address, setAddress] = useState('');
  const [busy, setBusy] = useState<string>();
  const [refusal, setRefusal] = useState<Refusal>();

  const attempt = useCallback(
    async (subject: string, work: () => Promise<unknown>, retry = work) => {
      setBusy(subject);
      try {
        await work();
        setListed(await api.engine.choices());
        setRefusal(undefined);
      } catch (error) {
        setRefusal({ failure: failureOf(error), subject, retry });
      } finally {
        setBusy(undefined);
      }
    },
    [],
  );
  useEffect(() => void attempt('', async () => {}), [attempt]);

  const choose = (name: string): Promise<void> => api.engine.choose({ name }).then(refreshEngine);
  const add = (): void => {
    void attempt(NEW_MACHINE, async () => {
      await choose((await api.engine.add({ address })).name);
      setAddress('');
    });
  };
  const current: Refusal | undefined = status?.failure && {
    failure: status.failure,
    subject: '',
    retry: refreshEngine,
  };
  const shown = refusal ?? current;
  const hasNoEngine = !refusal && status?.state === 'unavailable';
  const isBusy = busy !== undefined;
  const close = (): void => showEngineChooser(false);

  return (
    <Dialog
      title="Where ranges run"
      description="New builds and runs use this engine. Their records stay on this machine."
      width={560}
      onClose={close}
      footer={<Button onClick={close}>Close</Button>}
    >
      <ul className="engine-choices" aria-label="Engines">
        {listed?.choices.map(({ name, kind, address, chosen }) => {
          const Icon = icons[kind];
          const mark = chosen && <Check size={14} className="link" aria-label="chosen" />;
          return (
            <li key={name}>
              <ListRow
                icon={<Icon size={16} className="faint" aria-hidden />}
                detail={
                  address
                    ? `${kinds[kind]}${address}`
                    : "This machine's engine, or Docker's current context"
                }
                trailing={busy === name ? <Spinner /> : mark}
                selected={chosen}
                aria-disabled={isBusy}
                onClick={() => isBusy || void attempt(name, () => choose(name))}
              >
                {kind === 'default' ? 'Default' : name}
              </ListRow>
              {(kind === 'ssh' || kind === 'kubernetes') && (
                <IconButton
                  icon={Trash2}
                  label={`Forget ${name}`}
                  disabled={isBusy}
                  onClick={() =>
                    attempt(name, () => api.engine.remove({ name }).then(refreshEngine))
                  }
                />
              )}
            </li>
          );
        })}
      </ul>
      {listed?.overridden_by && (
        <p className="muted">
          <code>{listed.overridden_by}</code> is set, and takes the place of this choice. Start the
          studio without it.
        </p>
      )}
      <Form className="engine-add" onSubmit={add}>
        <Field
          label="Add a Linux machine or a cluster"
          hint="Your SSH configuration or your kubeconfig is used."
        >
          <TextField
            mono
            placeholder="ssh://user@host or k8s://context/namespace"
            value={address}
            onValue={setAddress}
          />
        </Field>
        <Button type="submit" busy={busy === NEW_MACHINE} disabled={isBusy || !address.trim()}>
          Connect
        </Button>
      </Form>
      {shown?.failure.code === 'host-key-unknown' ? (
        <HostKeyQuestion
          failure={shown.failure}
          busy={isBusy}
          onTrust={(key) =>
            attempt(shown.subject, () => api.engine.trust(key).then(shown.retry), shown.retry)
          }
        />
      ) : (
        shown && (
          <FailureNotice
            failure={shown.failure}
            actions={
              hasNoEngine && (
                <Button size="small" busy={isBusy} onClick={() => attempt('', refreshEngine)}>
                  Try again
                </Button>
              )
            }
          />
        )
      )}
    </Dialog>
  );
}
