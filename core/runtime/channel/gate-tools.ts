/** Where every container guest sees the run's read-only volume. */
export const GATE_FOLDER = '/.range-studio';
export const BUSYBOX = `${GATE_FOLDER}/busybox`;

export function busyboxScript(text: string, ...args: string[]): string[] {
  return [BUSYBOX, 'sh', '-c', text, 'range-studio', ...args];
}

/**
 * Shell text that replaces `$1` with the image's own program of that name. Left a bare name,
 * busybox would run its applet instead. An applet is used only where the image has no such program.
 */
export const FIND_PROGRAM = `
case $1 in */*) ;; *)
  IFS=:
  for _folder in $PATH; do
    if [ -f "$_folder/$1" ] && [ -x "$_folder/$1" ]; then
      _program=$_folder/$1; shift; set -- "$_program" "$@"; break
    fi
  done
  unset IFS
esac`;
