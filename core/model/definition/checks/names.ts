import { type Loc, quote } from '../diagnostics.ts';
import type { CheckContext } from './context.ts';

export const NAME = /^[a-z0-9][a-z0-9._-]*$/;
export const NAME_HINT =
  'Use lowercase letters, digits, ".", "_" and "-", starting with a letter or digit.';
export const LONGEST_NAME = 63;
export const LONGEST_RANGE_NAME = 47;
/** Other tools name a bridge after this much of its network's name. */
export const DEVICE_NAME_LENGTH = 11;

export function checkNames(context: CheckContext): void {
  const { range, networksByName, guestsByName } = context;
  const checkGrammar = (name: string, loc: Loc): void => {
    const isRange = loc[0] === 'range';
    const longest = isRange ? LONGEST_RANGE_NAME : LONGEST_NAME;
    if (!NAME.test(name) || (isRange && name.includes('.'))) {
      const hint = isRange ? NAME_HINT.replace(' ".",', '') : NAME_HINT;
      context.error('invalid-name', loc, `${quote(name)} is not a valid name.`, hint);
    } else if (name.length > longest) {
      const message = `This name has ${name.length} characters.`;
      context.error('invalid-name', loc, message, `Shorten it to ${longest}.`);
    }
  };
  checkGrammar(range.range.name, ['range', 'name']);

  const devices = new Map<string, string>();
  range.networks.forEach((network, index) => {
    const { name } = network;
    const loc = ['networks', index, 'name'];
    checkGrammar(name, loc);
    const device = name.slice(0, DEVICE_NAME_LENGTH);
    const twin = devices.get(device);
    if (networksByName.get(name) !== network) {
      const message = `There is already a network ${quote(name)}.`;
      context.error('duplicate-network-name', loc, message, 'Rename or remove one of them.');
    } else if (twin !== undefined) {
      const message = `${quote(name)} and ${quote(twin)} would get the same device name.`;
      const hint = `Make them differ within the first ${DEVICE_NAME_LENGTH} characters.`;
      context.error('device-name-collision', loc, message, hint);
    } else devices.set(device, name);
  });

  for (const guest of context.guests) {
    const { name } = guest;
    const loc = [...guest.loc, 'name'];
    checkGrammar(name, loc);
    if (guestsByName.get(name) !== guest) {
      const message = `There is already a guest ${quote(name)}.`;
      context.error('duplicate-guest-name', loc, message, 'Rename or remove one of them.');
    }
    if (networksByName.has(name)) {
      const message = `${quote(name)} names both a guest and a network.`;
      context.error(
        'name-collision',
        loc,
        message,
        'Rename one, so that a rule can tell them apart.',
      );
    }
  }
}
