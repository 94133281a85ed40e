import type { ComponentProps, ReactNode } from 'react';
import { IconButton, toastFailure } from '../ui/index.ts';
import type { Action } from './commands.ts';

type Props = Omit<ComponentProps<typeof IconButton>, 'label'> & { action: Action };

/** The button of a command, with the title and the shortcut that the palette shows. */
export function CommandButton({ action: { title, shortcut, run }, ...rest }: Props): ReactNode {
  const press = (): unknown => Promise.resolve(run()).catch(toastFailure);
  return <IconButton label={title} shortcut={shortcut} onClick={press} {...rest} />;
}
