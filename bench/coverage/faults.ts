/** The observation faults of the coverage benchmark. None is ever taken off the list. */
export const FAULTS = {
  'capture-killed': 'tcpdump is killed once',
  'capture-dead': 'tcpdump is killed, with no restart left',
  'capture-late': 'tcpdump reports ready, and starts 5 s later',
  'capture-paused': 'tcpdump is paused for 4 s',
  'capture-frozen': 'tcpdump is paused and never resumed',
  'capture-wrong-interface': "tcpdump listens on another segment's bridge",
  'capture-not-promiscuous': 'tcpdump does not see forwarded frames',
  'capture-narrow-filter': 'tcpdump keeps only TCP',
  'capture-selective-filter': 'tcpdump keeps everything but UDP',
  'capture-overrun': "a flood overruns tcpdump's buffer",
  'blind-4s': 'the bridge hands tcpdump nothing for 4 s',
  'blind-1s': 'the same for 1 s',
  'blind-0.2s': 'the same for 0.2 s, under the pace of canaries',
  'witness-killed': 'the exec witness is killed once',
  'witness-paused': 'the exec witness is paused for 4 s',
  'witness-overrun': 'the exec witness is paused while a flood overruns its buffer',
  'log-silenced': "a log's producer stays, and is sent nothing more",
  'log-producer-killed': "a log's producer is killed",
  'log-truncated': 'a log is emptied',
  'clock-jump': "the recorder's wall clock jumps by 30 s",
  'sink-outage': 'the sink refuses writes for 4 s, and the buffer overflows',
  'recorder-killed': 'the owner is killed, and the reaper seals its record',
} as const;

export type Fault = keyof typeof FAULTS;
