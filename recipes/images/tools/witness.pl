# Loads the eBPF programs that it is sent, and passes on their events. It needs no module.
# The programs, and what an event holds, are in core/runtime/recording/kernel.
#
# Arguments: "containers" on the engine or "machine" in a VM, the bytes of the ring, of the scratch
#            space and of a connection's event, the number of tallies, then STRUCT.FIELD...
# Out: unsupported ERRNO TEXT, or: kernel NAME=NUMBER..., for each field that it has, and each map
# In:  attach TRACEPOINT HEX for a program that must run, try TRACEPOINT HEX for any other, then: start
# Out: without TRACEPOINT TEXT, for each that does not run, then: ready
# In:  watch SLOT PID CONTAINER | run PROGRAM ARGUMENT | mark ID PID CONTAINER HEX-PATH
# Out: marked ID FILE, if it is; then done, or: failed
# Out: now SECONDS | lost SKIPPED COUNT... | event HEX | reported COUNT..., with a running count for each tally
# Out: opened FILE PID AFTER BEFORE, between those two times | unread, if some openings were missed
use strict;

my ($scope, $ring_bytes, $scratch_bytes, $dialling_bytes, $slots, @fields) = @ARGV;
my ($CREATE, $UPDATE, $DELETE, $LOAD, $DESCRIBE, $ATTACH) = (0, 2, 3, 5, 15, 17);
my ($HASH, $ARRAY, $PER_CPU_ARRAY, $FORGETFUL_HASH, $RING, $MAPPABLE, $RAW_TRACEPOINT) = (1, 2, 6, 9, 27, 1024, 17);
my ($TALLY_BYTES, $NOBODY, $SOCKETS_AT_ONCE) = (32, 65534, 8192);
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
  x86_64 => { read => 0, mmap => 9, setuid => 105, clock_gettime => 228, fanotify_init => 300, fanotify_mark => 301, bpf => 321 },
  aarch64 => { read => 63, mmap => 222, setuid => 146, clock_gettime => 113, fanotify_init => 262, fanotify_mark => 263, bpf => 280 },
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
my ($cursor, @types) = ($header + $types_at, undef);
# By kind: the bytes that follow a type, and those for each of its members.
my @extra = (0, 4, 0, 12, (0) x 10, 4, 0, 0, 4, 0, 0);
my @each = ((0) x 4, 12, 12, 8, (0) x 6, 8, 0, 12, 0, 0, 0, 12);

sub next_type {
  return 0 if $cursor >= $header + $types_at + $types_bytes;
  my ($members, $kind) = unpack 'x4 S x C', substr $btf, $cursor, 8;
  $kind &= 31;
  push @types, $cursor;
  $cursor += 12 + $extra[$kind] + $each[$kind] * $members;
  return 1;
}

sub offset_in {
  my ($at, $wanted) = @_;
  my ($count, $kind) = unpack 'x4 S x C', substr $btf, $at, 8;
  return undef unless ($kind & 30) == 4;
  my @members = map { [unpack 'L3', substr $btf, $at + 12 * $_, 12] } 1 .. $count;
  # The fields of a member with no name count as the structure's own. Its type takes longer to find.
  for ((grep { $_->[0] == $wanted } @members), grep { !$_->[0] } @members) {
    my ($name, $type, $bits) = @$_;
    1 while !$name && $type > $#types && next_type();
    my $inner = $name ? 0 : offset_in($types[$type], $wanted);
    return ($bits & 0xffffff) / 8 + $inner if defined $inner;
  }
  return undef;
}

my %structs;
sub offset_of {
  my ($struct, $field) = map { 1 + index $names, "\0$_\0" } split /\./, $_[0];
  return undef unless $struct && $field;
  # By its name and kind, since a walk through every type before it would delay each run.
  my ($name, $at) = (pack('L', $struct), $header + $types_at - 1);
  while (!$structs{$struct} && ($at = index $btf, $name, $at + 1) >= 0) {
    $structs{$struct} = $at if ($at - $header) % 4 == 0 && (unpack('x6 S', substr $btf, $at, 8) & 0x7fff) == 0x400;
  }
  return $structs{$struct} && offset_in($structs{$struct}, $field);
}

sub create_map { return bpf($CREATE, 'L5', @_) // unsupported("the kernel refuses eBPF maps ($!)") }

my %maps = (
  guests => create_map($HASH, 4, 4, $slots, 0),
  tallies => create_map($ARRAY, 4, $TALLY_BYTES, $slots, $MAPPABLE),
  scratch => create_map($PER_CPU_ARRAY, 4, $scratch_bytes, 1, 0),
  ring => create_map($RING, 0, 0, $ring_bytes, 0),
  dialling => create_map($HASH, 8, $dialling_bytes, $SOCKETS_AT_ONCE, 0),
  told => create_map($FORGETFUL_HASH, 16, 4, $SOCKETS_AT_ONCE, 0),
);
my %numbers = (%maps, own_pid => $$, parent_pid => getppid, map { $_ => offset_of($_) } @fields);
print join(' ', 'kernel', map { "$_=$numbers{$_}" } grep { defined $numbers{$_} } keys %numbers), "\n";
undef $_ for $btf, $names;

my @programs;
while ((<STDIN> // exit) =~ /^(attach|try) (\w+) (\w+)$/) {
  my ($is_needed, $tracepoint, $code, $licence) = ($1 eq 'attach', $2, pack('H*', $3), 'Dual MIT/GPL');
  my @program = ($RAW_TRACEPOINT, length($code) / 8, address_of($code), address_of($licence));
  my $program = bpf($LOAD, 'L L Q Q', @program);
  if (!defined $program) {
    my ($error, $log) = ("$!", "\0" x 2**20);
    bpf($LOAD, 'L L Q Q L L Q', @program, 1, length $log, address_of($log));
    my $refusal = "the kernel refuses the program ($error): " . substr(unpack('Z*', $log), -200) =~ tr/\n/ /r;
    $is_needed ? die "$refusal\n" : print "without $tracepoint $refusal\n";
  } elsif (!defined bpf($ATTACH, 'Q L x4', address_of($tracepoint), $program)) {
    my $refusal = "the kernel cannot trace $tracepoint ($!)";
    $is_needed ? unsupported($refusal) : print "without $tracepoint $refusal\n";
  } elsif ($tracepoint ne 'inet_sock_set_state') {
    # That one is skipped when any of the machine's sockets interrupts it, and a first read makes up for it.
    push @programs, $program;
  }
}

# Marks cost only those who open a marked file, where a program on every open would slow the whole machine.
my ($CLOSED_ON_EXEC, $NEVER_WAITS, $OPENED_WITHOUT_WAITING) = (1, 2, 04000);
my $marks = syscall($syscall{fanotify_init}, $CLOSED_ON_EXEC | $NEVER_WAITS, $OPENED_WITHOUT_WAITING);
print "without fanotify the kernel cannot watch files ($!)\n" if $marks < 0;

sub file_id { return join ':', (stat $_[0])[0, 1] }

sub mark {
  my ($pid, $container, $path) = @_;
  my ($OPENAT2, $PATH_ONLY, $INSIDE_ROOT, $ADD, $ON_OPEN, $ANYWHERE) = (437, 010000000, 0x12, 1, 0x20, -100);
  opendir(my $root, "/proc/$pid/root") or return undef;
  return undef if index(slurp("/proc/$pid/cgroup"), $container) < 0;
  my $how = pack 'Q3', $PATH_ONLY, 0, $INSIDE_ROOT;
  my $descriptor = syscall($OPENAT2, fileno $root, $path, $how, length $how);
  $descriptor >= 0 && open(my $file, '<&=', $descriptor) or return undef;
  my $link = "/proc/self/fd/$descriptor";
  return -f $link && syscall($syscall{fanotify_mark}, $marks, $ADD, $ON_OPEN, $ANYWHERE, $link) == 0 ? file_id($link) : undef;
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
    if (my ($id, $pid, $container, $path) = /^mark (\d+) (\d+) (\S+) (\w+)$/) {
      my $file = mark($pid, $container, pack 'H*', $path);
      syswrite $answers, $file ? "marked $id $file\ndone\n" : "failed\n";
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

my $last_look = now();
sub drain_marks {
  my ($EMPTY, $EVENT_BYTES, $events, $began) = (11, 24, "\0" x 4096, now());
  # No more than the kernel's queue holds, or a guest that keeps opening would starve the ring.
  for (1 .. 100) {
    my $bytes = syscall($syscall{read}, $marks, $events, length $events);
    print "unread\n" if $bytes < 0 && $! != $EMPTY;
    if ($bytes <= 0) {
      $last_look = $began;
      last;
    }
    my ($text, $time) = ('', now());
    for (my $at = 0; $at < $bytes; $at += $EVENT_BYTES) {
      my ($descriptor, $pid) = unpack 'x16 l l', substr $events, $at, $EVENT_BYTES;
      my $file;
      my $is_open = $descriptor >= 0 && open $file, '<&=', $descriptor;
      $text .= $is_open ? join(' ', 'opened', file_id($file), $pid, $last_look, "$time\n") : "unread\n";
    }
    print $text;
  }
}

my ($position, $said_lost, @taken) = (0, '');
sub drain {
  # In this order, every event counted as reported is before the end, as is no loss left uncounted.
  my $reported = tally(0);
  my $end = unpack 'Q', peek($producer, 8);
  # After that, so that a canary vouches for every file that was opened before it.
  drain_marks() if $marks >= 0;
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
vec($watched, $marks, 1) = 1 if $marks >= 0;
while (1) {
  my $readable = $watched;
  my $has_answer = select($readable, undef, undef, $POLL_SECONDS) > 0 && vec($readable, fileno $answered, 1);
  drain();
  next unless $has_answer;
  sysread($answered, my $answer, 65536) or last;
  print $answer;
}
