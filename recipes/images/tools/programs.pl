# Runs programs side by side, and carries all their streams on its own. It ends with its input.
#
# In:  start ID HEX-WORD... | write ID HEX | signal ID NAME
# Out: frames of a kind (32 bits, low byte first), a length (high byte first) and that many bytes.
#      The kind is 4 times ID, plus 1 for stdout, 2 for stderr, or 3 once both have closed.
use strict;

my ($STDOUT, $STDERR, $ENDED, $WITHOUT_WAITING) = (1, 2, 3, 1);
# tcpdump writes each packet by itself. Passed on one by one, a flood would cost twice as much.
my ($GATHERING_SECONDS, $FEW_BYTES) = (0.0005, 16384);
my (%programs, %outputs);
my ($orders, $watched) = ('', "\1");
$| = 1;
# Unlike ignoring it, this is not handed on to the programs.
$SIG{PIPE} = sub { };

sub send_frame { print pack('V N/a', 4 * $_[0] + $_[1], $_[2]) or exit }

sub start {
  my ($id, @argv) = @_;
  my (@readers, @writers);
  pipe($readers[$_], $writers[$_]) or die "pipe: $!\n" for 0, $STDOUT, $STDERR;
  my $pid = fork // die "fork: $!\n";
  if ($pid == 0) {
    open(STDIN, '<&', $readers[0]) && open(STDOUT, '>&', $writers[$STDOUT]) && open(STDERR, '>&', $writers[$STDERR]);
    exec { $argv[0] } @argv or die "$argv[0]: $!\n";
  }
  $programs{$id} = { pid => $pid, input => $writers[0], open => 2 };
  for my $stream ($STDOUT, $STDERR) {
    $outputs{ fileno $readers[$stream] } = [$id, $stream, $readers[$stream]];
    vec($watched, fileno $readers[$stream], 1) = 1;
  }
}

sub obey {
  my ($order, $id, @words) = split / /, $_[0], -1;
  return start($id, map { pack 'H*', $_ } @words) if $order eq 'start';
  my $program = $programs{$id} or return;
  $order eq 'write' ? syswrite $program->{input}, pack 'H*', $words[0] : kill $words[0], $program->{pid};
}

# Gives the number of bytes.
sub pass_on {
  my ($descriptor) = @_;
  my ($id, $stream, $reader) = @{ $outputs{$descriptor} };
  if (sysread $reader, my $bytes, 65536) {
    send_frame($id, $stream, $bytes);
    return length $bytes;
  }
  delete $outputs{$descriptor};
  vec($watched, $descriptor, 1) = 0;
  return 0 if --$programs{$id}{open};
  delete $programs{$id};
  1 while waitpid(-1, $WITHOUT_WAITING) > 0;
  send_frame($id, $ENDED, '.');
  return 0;
}

while (1) {
  select(my $readable = $watched, undef, undef, undef) > 0 or next;
  my $passed = 0;
  $passed += pass_on($_) for grep { vec $readable, $_, 1 } keys %outputs;
  select($readable = "\1", undef, undef, $passed < $FEW_BYTES ? $GATHERING_SECONDS : 0) > 0 or next;
  exit unless sysread STDIN, $orders, 65536, length $orders;
  obey($1) while $orders =~ s/^(.*)\n//;
}
