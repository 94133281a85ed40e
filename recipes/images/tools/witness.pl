# Loads the eBPF programs that it is sent, and passes on their events. It needs no module.
# The programs, and what an event holds, are in core/runtime/recording/kernel.
#
# Arguments: "containers" on the engine or "machine" in a VM, the bytes of the ring and of the scratch
#            space, the number of slots, then STRUCT.FIELD...
# Out: unsupported ERRNO TEXT, or: kernel NAME=NUMBER..., each field's offset and map's descriptor
# In:  attach TRACEPOINT HEX, for each program, then: start
# Out: ready
# In:  watch SLOT PID CONTAINER, or: run PROGRAM ARGUMENT    Out: done, or: failed
# Out: now SECONDS | lost SKIPPED COUNT... | event HEX | reported COUNT..., with a running count for each slot
use strict;

my ($scope, $ring_bytes, $scratch_bytes, $slots, @fields) = @ARGV;
my ($CREATE, $UPDATE, $DELETE, $LOAD, $DESCRIBE, $ATTACH) = (0, 2, 3, 5, 15, 17);
my ($HASH, $ARRAY, $PER_CPU_ARRAY, $RING, $MAPPABLE, $RAW_TRACEPOINT) = (1, 2, 6, 27, 1024, 17);
my ($TALLY_BYTES, $NOBODY) = (32, 65534);
# Each look costs an emulated CPU much more.
my $POLL_SECONDS = $scope eq 'machine' ? 0.5 : 0.05;
$| = 1;

sub unsupported {
  print 'unsupported ', $! + 0, " @_\n";
  exit;
}

sub slurp {
  open(my $file, '<:raw', $_[0]) or return '';
  local $/;
  return scalar <$file>;
}

my %auxiliary = unpack 'Q*', slurp('/proc/self/auxv');
my $page = $auxiliary{6};
my %syscall = %{ {
  x86_64 => { read => 0, mmap => 9, setuid => 105, clock_gettime => 228, bpf => 321 },
  aarch64 => { read => 63, mmap => 222, setuid => 146, clock_gettime => 113, bpf => 280 },
}->{ unpack 'p', pack 'Q', $auxiliary{15} } // unsupported('the CPU is neither x86-64 nor 64-bit Arm') };

sub bpf {
  my ($command, $template, @values) = @_;
  my $attributes = pack $template, @values;
  my $result = syscall($syscall{bpf}, $command, $attributes, length $attributes);
  return $result < 0 ? undef : $result;
}

sub address_of { return unpack 'Q', pack 'p', $_[0] }

# The kernel's description of its own types, read only as far as is needed.
my $btf = slurp('/sys/kernel/btf/vmlinux') or unsupported('the kernel has no BTF');
my ($header, $types_at, $types_bytes, $names_at) = unpack 'x4 L4', $btf;
my $names = substr $btf, $header + $names_at;
my ($cursor, @types, %structs) = ($header + $types_at, undef);
# By kind: the bytes that follow a type, and those for each of its members.
my @extra = (0, 4, 0, 12, (0) x 10, 4, 0, 0, 4, 0, 0);
my @each = ((0) x 4, 12, 12, 8, (0) x 6, 8, 0, 12, 0, 0, 0, 12);

sub next_type {
  return 0 if $cursor >= $header + $types_at + $types_bytes;
  my ($name, $members, $kind) = unpack 'L S x C', substr $btf, $cursor, 8;
  $kind &= 31;
  push @types, $cursor;
  $structs{$name} //= $#types if $kind == 4;
  $cursor += 12 + $extra[$kind] + $each[$kind] * $members;
  return 1;
}

sub offset_in {
  my ($id, $wanted) = @_;
  1 while $id > $#types && next_type();
  my ($members, $kind) = unpack 'x4 S x C', substr $btf, $types[$id], 8;
  return undef unless ($kind & 30) == 4;
  for my $member (1 .. $members) {
    my ($name, $type, $bits) = unpack 'L3', substr $btf, $types[$id] + 12 * $member, 12;
    # The fields of a member with no name count as the structure's own.
    my $inner = $name == $wanted ? 0 : $name ? undef : offset_in($type, $wanted);
    return ($bits & 0xffffff) / 8 + $inner if defined $inner;
  }
  return undef;
}

sub offset_of {
  my ($struct, $field) = map { 1 + index $names, "\0$_\0" } split /\./, $_[0];
  1 while !$structs{$struct} && next_type();
  my $offset = $struct && $field ? offset_in($structs{$struct}, $field) : undef;
  return $offset // unsupported("the kernel has no $_[0]");
}

sub create_map { return bpf($CREATE, 'L5', @_) // unsupported("the kernel refuses eBPF maps ($!)") }

my %maps = (
  guests => create_map($HASH, 4, 4, $slots, 0),
  tallies => create_map($ARRAY, 4, $TALLY_BYTES, $slots, $MAPPABLE),
  scratch => create_map($PER_CPU_ARRAY, 4, $scratch_bytes, 1, 0),
  ring => create_map($RING, 0, 0, $ring_bytes, 0),
);
print join(' ', 'kernel', (map { "$_=" . offset_of($_) } @fields), map { "$_=$maps{$_}" } keys %maps), "\n";
undef $_ for $btf, $names;

my @programs;
while ((<STDIN> // exit) =~ /^attach (\w+) (\w+)$/) {
  my ($tracepoint, $code, $licence, $log) = ($1, pack('H*', $2), 'Dual MIT/GPL', "\0" x 2**16);
  my @program = ($RAW_TRACEPOINT, length($code) / 8, address_of($code), address_of($licence));
  my $program = bpf($LOAD, 'L L Q Q', @program);
  if (!defined $program) {
    my $error = "$!";
    bpf($LOAD, 'L L Q Q L L Q', @program, 1, length $log, address_of($log));
    die "the kernel refuses the program ($error): ", substr(unpack('Z*', $log), -250), "\n";
  }
  bpf($ATTACH, 'Q L x4', address_of($tracepoint), $program) // unsupported("the kernel cannot trace $tracepoint ($!)");
  push @programs, $program;
}

sub map_memory {
  my ($map, $offset, $bytes, $is_written) = @_;
  my $address = syscall($syscall{mmap}, 0, 0 + $bytes, $is_written ? 3 : 1, 1, $maps{$map}, 0 + $offset);
  return $address == -1 ? die "mmap: $!\n" : $address;
}

my $tallies = map_memory('tallies', 0, $slots * $TALLY_BYTES, 1);
my $consumer = map_memory('ring', 0, $page, 1);
# The ring is mapped twice over, so an event that wraps around can be read in one piece.
my $producer = map_memory('ring', $page, $page + 2 * $ring_bytes, 0);

sub peek { return unpack "P$_[1]", pack 'Q', $_[0] }

# Perl cannot write to an address, but the kernel can read a pipe into one.
pipe(my $poked, my $poker) or die "pipe: $!\n";
sub poke {
  syswrite $poker, pack 'Q', $_[1];
  syscall($syscall{read}, fileno $poked, $_[0], 8) == 8 or die "read: $!\n";
}

# The process that keeps its privileges reads nothing that a guest can choose.
sub obey {
  my ($answers) = @_;
  my %namespaces;
  while (<STDIN>) {
    if (my ($program, $argument) = /^run (\S+) (\w+)$/) {
      syswrite $answers, system($program, $argument) == 0 ? "done\n" : "failed\n";
      next;
    }
    my ($slot, $pid, $container) = /^watch (\d+) (\d+) (\w+)$/ or next;
    my $namespace;
    if (!open($namespace, '<', "/proc/$pid/ns/pid") || index(slurp("/proc/$pid/cgroup"), $container) < 0) {
      syswrite $answers, "failed\n";
      next;
    }
    my ($old, $new) = map { $_ && pack 'L', (stat $_)[1] } $namespaces{$slot}, $namespace;
    my $value = pack 'L', $slot;
    bpf($DELETE, 'L x4 Q', $maps{guests}, address_of($old)) if $old && $old ne $new;
    bpf($UPDATE, 'L x4 Q Q Q', $maps{guests}, address_of($new), address_of($value), 0) // die "update: $!\n";
    # Held open, or once the guest has ended its number could pass to somebody else's namespace.
    $namespaces{$slot} = $namespace;
    syswrite $answers, "done\n";
  }
}

sub skipped {
  my $sum = 0;
  $sum += (slurp("/proc/self/fdinfo/$_") =~ /^recursion_misses:\s+(\d+)/m)[0] for @programs;
  return $sum;
}

sub tally { return join ' ', unpack "(x$_[0] Q \@$TALLY_BYTES)*", peek($tallies, $slots * $TALLY_BYTES) }

sub now {
  my ($MONOTONIC, $time) = (1, "\0" x 16);
  syscall($syscall{clock_gettime}, $MONOTONIC, $time);
  return sprintf '%d.%09d', unpack 'q q', $time;
}

my ($position, $said_lost, @taken) = (0, '');
sub drain {
  # In this order, every event counted as reported is before the end, as is no loss left uncounted.
  my $reported = tally(0);
  my $end = unpack 'Q', peek($producer, 8);
  return if $end == $position;
  my $lost = join ' ', 'lost', skipped(), tally(8);
  my ($text, %slots) = ($lost eq $said_lost ? '' : "$lost\n");
  $said_lost = $lost;
  while ($position < $end) {
    my $at = $producer + $page + $position % $ring_bytes;
    my $size = unpack 'L', peek($at, 4);
    last if $size >> 31;    # still being written
    my $event = peek($at + 8, $size);
    my $slot = unpack 'L', $event;
    $slots{$slot} = $taken[$slot] += $size;
    $text .= 'event ' . unpack('H*', $event) . "\n";
    $position += 8 + ($size + 7 & ~7);
  }
  poke($consumer, $position) if %slots;
  poke($tallies + $_ * $TALLY_BYTES + 24, $slots{$_}) for keys %slots;
  $text .= "reported $reported\n" if %slots && $position == $end;
  print 'now ' . now() . "\n$text" if $text;
}

pipe(my $answered, my $answers) or die "pipe: $!\n";
if ((fork // die "fork: $!\n") == 0) {
  obey($answers);
  exit;
}
close $_ for *STDIN, $answers;
# In a VM, any process of nobody's could then kill it.
$scope eq 'machine' or syscall($syscall{setuid}, $NOBODY) == 0 or die "setuid: $!\n";
print "ready\n";
vec(my $watched, fileno $answered, 1) = 1;
while (1) {
  my $has_answer = select(my $readable = $watched, undef, undef, $POLL_SECONDS) > 0;
  drain();
  next unless $has_answer;
  sysread($answered, my $answer, 65536) or last;
  print $answer;
}
