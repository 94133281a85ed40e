# Reports every execve in this VM, from the process connector of a kernel that cannot run witness.pl.
#
# In:  a nonce a line. For each, it runs a program of its own.
# Out: ready | unsupported ERRNO TEXT | loss | canary NONCE, once it has heard that program start
#      exec MILLISECONDS PID PPID UID COMM_HEX ARGV_HEX, with - for unknown
use strict;

my ($AF_NETLINK, $SOCK_DGRAM, $CONNECTOR, $SOL_SOCKET, $SO_RCVBUFFORCE) = (16, 2, 11, 1, 33);
my ($DONTWAIT, $ENOBUFS, $FORK, $EXEC, $LISTEN) = (0x40, 105, 1, 2, 1);
my ($CLOCK_GETTIME, $SCHED_SETSCHEDULER, $FIFO_UNINHERITED) = (228, 144, 0x40000001);
my ($ARGV_BYTES, $MAX_PENDING, $HOLD_SECONDS) = (2049, 256, 0.25);

my (%canaries, %unsettled, @pending);
$| = 1;
$SIG{CHLD} = 'IGNORE';

sub slurp {
  open(my $file, '<', "/proc/$_[0]") or return '';
  sysread($file, my $text, $ARGV_BYTES);
  return $text // '';
}

sub milliseconds {
  my $time = "\0" x 16;
  syscall($CLOCK_GETTIME, 0, $time);
  my ($seconds, $nanoseconds) = unpack 'q q', $time;
  return $seconds * 1000 + int($nanoseconds / 1e6);
}

# What was read for an exec is of a later program, or another process, if its pid has moved on since.
sub distrust {
  my $event = delete $unsettled{ $_[0] } or return;
  @$event[3 .. 6] = ();
}

sub witness {
  my ($pid) = @_;
  if (my $nonce = delete $canaries{$pid}) {
    push @pending, ['canary', $nonce];
    return;
  }
  my $argv = slurp("$pid/cmdline");
  my ($comm, $parent, $uid) = slurp("$pid/status") =~ /^Name:\t(.*?)\n.*^PPid:\s+(\d+).*?^Uid:\s+(\d+)/ms;
  my @texts = map { length($_ // '') ? unpack('H*', $_) : undef } $comm, $argv;
  push @pending, $unsettled{$pid} = ['exec', milliseconds(), $pid, $parent, $uid, @texts];
}

sub drain {
  my ($socket) = @_;
  while (@pending < $MAX_PENDING) {
    my $sender = recv($socket, my $message, 256, $DONTWAIT);
    if (!defined $sender) {
      return %unsettled = () if $! != $ENOBUFS;
      push @pending, ['loss'];
      last;
    }
    next if length $message < 68 || unpack('x4 L', $sender) != 0;
    my ($what, undef, $pid, undef, $child) = unpack('x36 L x12 L4', $message);
    distrust($child) if $what == $FORK;
    next unless $what == $EXEC;
    distrust($pid);
    witness($pid);
  }
  distrust($_) for keys %unsettled;
}

sub report {
  print join '', map { join(' ', map { $_ // '-' } @$_) . "\n" } splice @pending;
}

my $socket;
my $request = pack('L S S L L  L L L L S S  L', 40, 3, 0, 0, 0, 1, 1, 0, 0, 4, 0, $LISTEN);
my $is_listening = socket($socket, $AF_NETLINK, $SOCK_DGRAM, $CONNECTOR)
  && bind($socket, pack('S x2 L L', $AF_NETLINK, 0, 1))
  && send($socket, $request, 0, pack('S x2 L L', $AF_NETLINK, 0, 0));
if (!$is_listening || slurp('net/connector') !~ /cn_proc/) {
  print 'unsupported ', $! + 0, " the kernel has no process events\n";
  exit;
}
setsockopt($socket, $SOL_SOCKET, $SO_RCVBUFFORCE, 4 << 20);
# A short-lived process has an argv only until it exits.
my $priority = pack 'i', 1;
syscall($SCHED_SETSCHEDULER, 0, $FIFO_UNINHERITED, $priority) == 0 or setpriority(0, 0, -20);
print "ready\n";

my ($watched, $input) = ('', '');
vec($watched, $_, 1) = 1 for 0, fileno $socket;
while (1) {
  my $is_busy = select(my $readable = $watched, undef, undef, @pending ? $HOLD_SECONDS : undef);
  drain($socket);
  # Held back a moment, since each write costs an emulated guest more than the reading did.
  report() if !$is_busy || @pending >= $MAX_PENDING || grep { $_->[0] eq 'canary' } @pending;
  next unless $is_busy > 0 && vec($readable, 0, 1);
  last unless sysread(STDIN, $input, 4096, length $input);
  while ($input =~ s/^(.*)\n//) {
    my ($nonce, $pid) = ($1, fork);
    if ($pid) { $canaries{$pid} = $nonce } elsif (defined $pid) { exec '/applets/true' or exit }
  }
}
