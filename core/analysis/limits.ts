const MIB = 2 ** 20;

/** Where reading stops, and says so. */
export const LIMITS = {
  packets: 50_000_000,
  /** Wireshark's engine takes over a kilobyte of memory for each. */
  dissectedPackets: 2_000_000,
  addresses: 4_000_000,
  interfaces: 65_536,
  /** One packet, or one pcapng block. */
  blockBytes: 16 * MIB,
  /** Of IP datagrams that are not yet whole. Past it, the oldest are given up. */
  waitingFragmentBytes: 64 * MIB,
  unpackedBytes: 16 * 1024 * MIB,
  filterCharacters: 2000,
  filterDepth: 50,
  followedBytes: MIB,
  terminalCharacters: 4096 * MIB,
  terminalPackedBytes: 512 * MIB,
  terminalEvents: 30_000_000,
  terminalSide: 1000,
  /** One line of a cast, a whole version 1 cast, or a record's chunk that is not a capture. */
  textBytes: 128 * MIB,
  moments: 1_000_000,
  /** Of programs, forks, ends, connections and openings together. */
  processEvents: 5_000_000,
  momentCharacters: 2000,
  lanes: 1000,
  notices: 50,
} as const;
