/**
 * The stand-alone page: one file that checks evidence in a browser, with no network. This is its
 * form. `worker.ts` runs `review/`, and `scripts/building/verifier-page.ts` puts them in `page.html`.
 */
import { messageOf } from '../core/base/errors.ts';
import { formatBytes, formatCount } from '../core/base/quantities.ts';
import { LIMITS } from '../core/format/record/limits.ts';
import { filesChosen, filesDropped, isAnchorFile } from './dropped.ts';
import { removeSpools } from './files/spool.ts';
import type { Dropped, ReviewRequest } from './review/review.ts';
import type { Answer } from './worker.ts';

const element = <Kind extends HTMLElement = HTMLInputElement>(id: string): Kind =>
  document.getElementById(id) as Kind;
const [anchors, confirmed, secret] = [element('anchors'), element('confirmed'), element('secret')];
const [status, report, bar] = [
  element('status'),
  element('report'),
  element<HTMLProgressElement>('bar'),
];
const scriptOf = (id: string): string =>
  URL.createObjectURL(new Blob([element(id).textContent ?? ''], { type: 'text/javascript' }));
const scripts = { worker: scriptOf('worker'), hasher: scriptOf('hasher') };
const HASHERS = Math.min(4, navigator.hardwareConcurrency || 2);

let files: Dropped[] | undefined;
/** The drop whose files are being listed, unless that was stopped or overtaken. */
let listing: Promise<Dropped[]> | undefined;
let isFolderDropped = false;
/** The one that reviews, and then those that hash for it. */
let workers: Worker[] = [];
let result: Extract<Answer, { type: 'result' }> | undefined;

/** Whatever was shown goes, so that no verdict stands beside other evidence or other anchors. */
function show(state: 'idle' | 'busy' | 'done', text: string): void {
  for (const worker of workers.splice(0)) worker.terminate();
  removeSpools().catch(() => {});
  document.body.dataset.state = state;
  status.textContent = text;
  report.replaceChildren();
  element('announced').textContent = '';
  listing = undefined;
  bar.removeAttribute('value');
}

function take(answer: Answer, chosen: Dropped[], total: number): void {
  if (answer.type === 'progress') {
    status.textContent = `${answer.step}: ${formatBytes(answer.bytes)}`;
    // What is unpacked may be larger than what was dropped.
    if (answer.bytes < total) bar.value = answer.bytes / total;
    else bar.removeAttribute('value');
    return;
  }
  result = answer;
  const caution = isFolderDropped
    ? ' A browser hides links and odd names in a dropped folder. "Choose a folder" shows the odd names too.'
    : '';
  show('done', `Read ${formatCount(chosen.length, 'file')}, ${formatBytes(total)}.${caution}`);
  report.innerHTML = answer.body;
  element('announced').textContent = answer.sentence;
}

function verify(chosen = files): void {
  files = chosen;
  if (!chosen) return;
  show('busy', 'Reading…');
  const total = chosen.reduce((sum, { file }) => sum + file.size, 0);
  const own = new Worker(scripts.worker);
  const hashers = Array.from({ length: HASHERS }, () => new Worker(scripts.hasher));
  workers = [own, ...hashers];
  own.onmessage = ({ data }: MessageEvent<Answer>) =>
    own === workers[0] && take(data, chosen, total);
  for (const worker of workers)
    worker.onerror = ({ message }) =>
      show('idle', `Nothing was verified: ${message}. Try a newer browser, or the command line.`);
  const ports = hashers.map((hasher) => {
    const { port1, port2 } = new MessageChannel();
    hasher.postMessage(null, [port1]);
    return port2;
  });
  const request: ReviewRequest = {
    files: chosen,
    anchors: anchors.value,
    isConfirmed: confirmed.checked,
    secret: secret.value,
  };
  own.postMessage(request, ports);
}

function verifyNew(chosen: Dropped[], wasDropped = false): void {
  isFolderDropped = wasDropped && chosen.some(({ path }) => path.includes('/'));
  verify(chosen);
}

async function addAnchors(chosen: Dropped[]): Promise<void> {
  if (chosen.some(({ file }) => file.size > LIMITS.bindingBytes)) {
    status.textContent = `A key, a binding or a certificate is at most ${formatBytes(LIMITS.bindingBytes)}.`;
    return;
  }
  const texts = await Promise.all(chosen.map(({ file }) => file.text()));
  anchors.value = [anchors.value, ...texts]
    .map((text) => text.trim())
    .filter(Boolean)
    .join('\n');
  confirmed.checked = false;
  verify();
}

function onChosen(id: string, use: (chosen: Dropped[]) => unknown): void {
  const input = element(id);
  input.onchange = () => {
    const chosen = filesChosen(input);
    // Choosing the same thing again must check it again.
    input.value = '';
    use(chosen);
  };
}

async function takeDrop(transfer: DataTransfer, isOnAnchors: boolean): Promise<void> {
  const own = filesDropped(transfer);
  if (!isOnAnchors) show('busy', 'Listing the files…');
  listing = own;
  const chosen = await own.catch((error) => {
    if (listing === own)
      show('idle', `Nothing was verified: ${messageOf(error)} Try "Choose a folder".`);
    return [];
  });
  const isAnchor = isOnAnchors || (await isAnchorFile(chosen));
  if (listing !== own) return;
  if (!isAnchor) return verifyNew(chosen, true);
  if (!files) show('idle', 'Now drop the evidence.');
  await addAnchors(chosen);
}

function save(kind: 'html' | 'json'): void {
  const href = URL.createObjectURL(new Blob([result?.[kind] ?? '']));
  Object.assign(document.createElement('a'), {
    href,
    download: `verification-report.${kind}`,
  }).click();
  // The browser may first ask where it goes.
  setTimeout(() => URL.revokeObjectURL(href), 600_000);
}

onChosen('files', verifyNew);
onChosen('folder', verifyNew);
onChosen('anchor-files', addAnchors);
for (const field of [anchors, confirmed, secret]) field.oninput = () => verify();
element('stop').onclick = () => show('idle', 'Stopped. Nothing was verified.');
element('save-html').onclick = () => save('html');
element('save-json').onclick = () => save('json');
addEventListener('dragover', (event) => event.preventDefault());
addEventListener('drop', (event) => {
  if (!event.dataTransfer?.types.includes('Files')) return;
  event.preventDefault();
  takeDrop(event.dataTransfer, element('against').contains(event.target as Node)).catch((error) =>
    show('idle', `Nothing was verified: ${messageOf(error)}`),
  );
});
show('idle', '');
