/**
 * Gets every edit to the store. One that cannot be sent, because the server is away or the window
 * is closing, waits in the browser's storage. Once its window has gone, any other sends it.
 */
import { failureOf } from '../../core/base/remote-failure.ts';
import type { Edit, Outbox } from '../../core/storage/workspace/outbox.ts';
import { api, useConnection } from '../api/client.ts';
import { toastFailure } from '../ui/toasts.tsx';
import { addressCarrying } from './moving.ts';

/** The least time between two sends, each of which is written through to the disk. */
const PAUSE_MS = 100;
const PREFIX = 'unsent:';
const ownKey = PREFIX + crypto.randomUUID();

interface Source {
  /** The range whose files are edited. Without one, the edits are to kept values. */
  definition?: string;
  outbox: Outbox;
  exchange(): Promise<unknown>;
  /** Adds to the outbox whatever is still on its way there. Returns false if some was refused. */
  flush?(): boolean;
}

export interface Sender {
  /** Exchanges edits with the store, soon. */
  send(): void;
  /** Stops once everything has been sent. */
  close(): void;
}

type Leftover = { definition?: string; edits: Edit[] };

const senders = new Map<Source, Sender>();
const adopting = new Set<string>();
let hasFailed = false;
let isMoving = false;

// The browser frees this lock when the page ends, however it ends.
void navigator.locks.request(ownKey, () => new Promise(() => undefined));

function unsent(): Leftover[] {
  return [...senders.keys()]
    .map(({ definition, outbox }) => ({ definition, edits: outbox.edits }))
    .filter(({ edits }) => edits.length > 0);
}

/** Says whether the browser had room. */
function stash(): boolean {
  const leftovers = unsent();
  try {
    if (leftovers.length === 0) localStorage.removeItem(ownKey);
    else localStorage.setItem(ownKey, JSON.stringify({ version: 2, leftovers }));
    return true;
  } catch {
    return false;
  }
}

function report(error: unknown): void {
  // A lost connection has its own banner.
  if (failureOf(error).code !== 'connection-lost') toastFailure(error);
}

export function keepSending(source: Source): Sender {
  const state = { isSending: false, isWanted: false, isClosed: false };
  async function sendWhileWanted(): Promise<void> {
    state.isSending = true;
    while (state.isWanted) {
      state.isWanted = false;
      // An attempt would set the edit apart as one that may have arrived.
      if (useConnection.getState().state === 'connected') await attempt();
      stash();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    state.isSending = false;
    if (state.isClosed && source.outbox.edits.length === 0) senders.delete(source);
  }
  async function attempt(): Promise<void> {
    try {
      await source.exchange();
      hasFailed = false;
    } catch (error) {
      hasFailed = true;
      report(error);
    }
  }
  function send(): void {
    state.isWanted = true;
    if (!state.isSending) void sendWhileWanted();
  }
  function close(): void {
    state.isClosed = true;
    send();
  }
  senders.set(source, { send, close });
  return { send, close };
}

async function sendLeftovers(key: string): Promise<void> {
  const leftovers: Leftover[] = JSON.parse(localStorage.getItem(key) ?? '{}').leftovers ?? [];
  for (const { definition, edits } of leftovers)
    await (definition
      ? api.drafts.range({ definition, edits, files: [] })
      : api.drafts.values({ edits }));
  localStorage.removeItem(key);
}

/** Sends what other windows left unsent, as soon as each of them has gone. */
export function adoptLeftovers(): void {
  for (const key of Object.keys(localStorage)) {
    if (!key.startsWith(PREFIX) || key === ownKey || adopting.has(key)) continue;
    adopting.add(key);
    navigator.locks
      .request(key, () => sendLeftovers(key))
      .catch(report)
      .finally(() => adopting.delete(key));
  }
}

window.addEventListener('storage', adoptLeftovers);

useConnection.subscribe(({ state }) => {
  if (state !== 'connected') return;
  for (const { send } of senders.values()) send();
  adoptLeftovers();
});

function flushAll(): boolean {
  return [...senders.keys()].map(({ flush }) => flush?.() ?? true).every(Boolean);
}

/** Goes to a restarted server's address, with every edit that the last one did not get. */
export function moveTo(address: string): void {
  flushAll();
  const carrying = addressCarrying(address, { version: 2, leftovers: unsent() });
  isMoving = true;
  location.assign(carrying);
}

window.addEventListener('beforeunload', (event) => {
  if (isMoving) return;
  const isFlushed = flushAll();
  const isStashed = stash();
  // The browser's storage belongs to one port, which a restarted server may not get again.
  const isReachable = useConnection.getState().state === 'connected' && !hasFailed;
  if (isFlushed && (unsent().length === 0 || (isStashed && isReachable))) return;
  event.preventDefault();
  // Older Chromium asks only when this is set.
  event.returnValue = 'unsaved';
});
