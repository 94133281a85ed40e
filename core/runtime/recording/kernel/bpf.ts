/**
 * Writes eBPF programs as plain calls, so that they need no compiler here or on a user's machine.
 * Every variable is eight bytes of the stack, and registers hold nothing between two calls. The
 * stack has room for 64, so one that is made in a `scope` or a `when` ends with it.
 */

export interface Variable {
  stackOffset: number;
}

export type Value = number | Variable | { addressOf: Variable } | { mapDescriptor: number };
export type Width = keyof typeof WIDTH;

/** The kernel's helper functions, by their numbers in `linux/bpf.h`. */
const HELPER = {
  map_lookup_elem: 1,
  map_update_elem: 2,
  map_delete_elem: 3,
  ktime_get_ns: 5,
  get_current_pid_tgid: 14,
  get_current_uid_gid: 15,
  get_current_comm: 16,
  get_current_task: 35,
  probe_read_user: 112,
  probe_read_kernel: 113,
  ringbuf_output: 130,
} as const;

// An opcode is a class, plus an operation or a width, plus where its operand is.
const CLASS = { wide: 0x18, load: 0x61, store: 0x63, atomic: 0xc3, jump: 0x05, arithmetic: 0x07 };
const WIDTH = { 2: 0x08, 4: 0x00, 8: 0x18 };
const ARITHMETIC = { '+': 0x00, '-': 0x10, '*': 0x20, '<<': 0x60, '>>': 0x70, move: 0xb0 };
const JUMP = {
  always: 0x00,
  '==': 0x10,
  '>': 0x20,
  '!=': 0x50,
  '<=': 0xb0,
  call: 0x80,
  exit: 0x90,
};
const OPPOSITE = { '==': '!=', '!=': '==', '>': '<=', '<=': '>' } as const;
const FROM_REGISTER = 0x08;
const IS_MAP = 1;
const [RESULT, LEFT, RIGHT, ARGUMENTS, STACK] = [0, 1, 2, 6, 10];
const INSTRUCTION_BYTES = 8;

export class Program {
  readonly #instructions: Buffer[] = [];
  #stackBytes = 0;

  /** The finished program, for a little-endian kernel. */
  static assemble(write: (program: Program) => void): Buffer {
    const program = new Program();
    program.#emit(CLASS.arithmetic | ARITHMETIC.move | FROM_REGISTER, ARGUMENTS, LEFT);
    write(program);
    program.exit();
    return Buffer.concat(program.#instructions);
  }

  /** Of the tracepoint, from 0. */
  argument(index: number): Variable {
    this.#emit(CLASS.load | WIDTH[8], LEFT, ARGUMENTS, 8 * index);
    return this.#keep(LEFT);
  }

  scope(body: () => void): void {
    const before = this.#stackBytes;
    body();
    this.#stackBytes = before;
  }

  variable(value: Value): Variable {
    this.#fetch(LEFT, value);
    return this.#keep(LEFT);
  }

  set(variable: Variable, value: Value): void {
    this.#fetch(LEFT, value);
    this.#keep(LEFT, variable);
  }

  compute(left: Value, operator: Exclude<keyof typeof ARITHMETIC, 'move'>, right: Value): Variable {
    this.#fetch(LEFT, left);
    this.#fetch(RIGHT, right);
    this.#emit(CLASS.arithmetic | ARITHMETIC[operator] | FROM_REGISTER, LEFT, RIGHT);
    return this.#keep(LEFT);
  }

  /** In one register, which is how the kernel's verifier comes to know the bound. */
  atMost(value: Value, limit: number): Variable {
    this.#fetch(LEFT, value);
    this.#emit(CLASS.jump | JUMP['<='], LEFT, 0, 1, limit);
    this.#fetch(LEFT, limit);
    return this.#keep(LEFT);
  }

  call(helper: keyof typeof HELPER, ...args: Value[]): Variable {
    for (const [index, value] of args.entries()) this.#fetch(index + 1, value);
    this.#emit(CLASS.jump | JUMP.call, 0, 0, 0, HELPER[helper]);
    return this.#keep(RESULT);
  }

  /** Reads the kernel's own memory. What cannot be read is zero. */
  read(address: Variable, offset: number, width: Width = 8): Variable {
    const value = this.variable(0);
    this.#fetch(3, address);
    this.#emit(CLASS.arithmetic | ARITHMETIC['+'], 3, 0, 0, offset);
    this.#fetch(1, { addressOf: value });
    this.#fetch(2, width);
    this.#emit(CLASS.jump | JUMP.call, 0, 0, 0, HELPER.probe_read_kernel);
    return value;
  }

  /** From the kernel's own memory into a map's value. */
  copy(pointer: Variable, offset: number, from: Variable, fromOffset: number, bytes: number): void {
    this.scope(() => {
      const source = this.compute(from, '+', fromOffset);
      this.call('probe_read_kernel', this.compute(pointer, '+', offset), bytes, source);
    });
  }

  /** A pointer to the value under a key. The program ends if there is none. */
  lookUp(map: Value, key: Variable): Variable {
    const found = this.call('map_lookup_elem', map, { addressOf: key });
    this.require(found, '!=', 0);
    return found;
  }

  /** `load`, `store` and `increase` work on a map's value. */
  load(pointer: Variable, offset: number, width: Width = 8): Variable {
    this.#fetch(LEFT, pointer);
    this.#emit(CLASS.load | WIDTH[width], LEFT, LEFT, offset);
    return this.#keep(LEFT);
  }

  store(pointer: Variable, offset: number, value: Value, width: Width = 8): void {
    this.#fetch(LEFT, pointer);
    this.#fetch(RIGHT, value);
    this.#emit(CLASS.store | WIDTH[width], LEFT, RIGHT, offset);
  }

  /** Atomic, since other CPUs run the same program. */
  increase(pointer: Variable, offset: number, amount: Value): void {
    this.#fetch(LEFT, pointer);
    this.#fetch(RIGHT, amount);
    this.#emit(CLASS.atomic | WIDTH[8], LEFT, RIGHT, offset);
  }

  /** Comparisons are unsigned. */
  when(left: Value, test: keyof typeof OPPOSITE, right: Value, then: () => void): void {
    this.#fetch(LEFT, left);
    const opcode = CLASS.jump | JUMP[OPPOSITE[test]];
    // Only a comparison with a constant tells the verifier that a pointer is not null.
    if (typeof right === 'number') this.#emit(opcode, LEFT, 0, 0, right);
    else {
      this.#fetch(RIGHT, right);
      this.#emit(opcode | FROM_REGISTER, LEFT, RIGHT);
    }
    const land = this.#landing();
    this.scope(then);
    land();
  }

  /** Ends the program unless the comparison holds. */
  require(left: Value, test: keyof typeof OPPOSITE, right: Value): void {
    this.when(left, OPPOSITE[test], right, () => this.exit());
  }

  /** Runs `body` with 1, 2 and so on, up to `last` or until it stops. */
  repeat(last: number, body: (index: Variable, stop: () => void) => void): void {
    const index = this.variable(1);
    const start = this.#instructions.length;
    const stops: (() => void)[] = [];
    body(index, () => {
      this.#emit(CLASS.jump | JUMP.always);
      stops.push(this.#landing());
    });
    this.set(index, this.compute(index, '+', 1));
    this.#emit(CLASS.jump | JUMP['<='], LEFT, 0, start - this.#instructions.length - 1, last);
    for (const land of stops) land();
  }

  exit(): void {
    this.#fetch(RESULT, 0);
    this.#emit(CLASS.jump | JUMP.exit);
  }

  /** For the jump just emitted. It lands where the function that this returns is called. */
  #landing(): () => void {
    const [jump, start] = [this.#instructions.at(-1), this.#instructions.length];
    return () => jump?.writeInt16LE(this.#instructions.length - start, 2);
  }

  #fetch(register: number, value: Value): void {
    const move = CLASS.arithmetic | ARITHMETIC.move;
    if (typeof value === 'number') this.#emit(move, register, 0, 0, value);
    else if ('stackOffset' in value) {
      this.#emit(CLASS.load | WIDTH[8], register, STACK, value.stackOffset);
    } else if ('addressOf' in value) {
      this.#emit(move | FROM_REGISTER, register, STACK);
      this.#emit(CLASS.arithmetic | ARITHMETIC['+'], register, 0, 0, value.addressOf.stackOffset);
    } else {
      this.#emit(CLASS.wide, register, IS_MAP, 0, value.mapDescriptor);
      this.#emit(0);
    }
  }

  #keep(register: number, variable = this.#allocate()): Variable {
    this.#emit(CLASS.store | WIDTH[8], STACK, register, variable.stackOffset);
    return variable;
  }

  #allocate(): Variable {
    this.#stackBytes += 8;
    return { stackOffset: -this.#stackBytes };
  }

  #emit(opcode: number, destination = 0, source = 0, offset = 0, constant = 0): void {
    const instruction = Buffer.alloc(INSTRUCTION_BYTES);
    instruction.writeUInt8(opcode, 0);
    instruction.writeUInt8((source << 4) | destination, 1);
    instruction.writeInt16LE(offset, 2);
    instruction.writeInt32LE(constant, 4);
    this.#instructions.push(instruction);
  }
}
