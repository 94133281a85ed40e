# Sends each request on stdin to a TCP port, each in a process of its own, and reports the answer.
# Arguments: the seconds that a probe may take, and the most bytes read of an answer.
#
# In:  ID ADDRESS PORT REQUEST_HEX
# Out: ready | data ID HEX | end ID MILLISECONDS ERROR... | broken ID
use strict;
use warnings;
use Fcntl;
use Socket;

my ($timeout, $limit) = @ARGV;
$SIG{$_} = 'IGNORE' for qw(CHLD PIPE);

# A pipe keeps a write of up to 4096 bytes whole, so the lines of two probes never mix.
sub report { syswrite STDOUT, "@_\n" }

sub is_whole {
  my ($head, $body) = split /\r?\n\r?\n/, $_[0], 2;
  return 0 unless defined $body;
  return $body =~ /(?:\A|\n)0\r\n\r\n\z/ if $head =~ /^transfer-encoding: *chunked/im;
  return $head =~ /^content-length: *(\d+)/im && length $body >= $1;
}

sub probe {
  my ($id, $address, $port, $request) = @_;
  socket(my $socket, PF_INET, SOCK_STREAM, 0) or return report('broken', $id);
  fcntl($socket, F_SETFL, O_NONBLOCK);
  my ($left, $answer, $watched) = ($timeout, '', '');
  vec($watched, fileno $socket, 1) = 1;
  # Linux's select gives back the time that is left, and this Perl has no finer clock.
  my $wait = sub {
    my @sets = $_[0] eq 'read' ? ($watched, undef) : (undef, $watched);
    (my $ready, $left) = select($sets[0], $sets[1], undef, $left);
    die "timed out\n" unless $ready > 0;
  };
  eval {
    connect($socket, sockaddr_in($port, inet_aton $address)) or $!{EINPROGRESS} or die "$!\n";
    $wait->('write');
    $! = unpack 'i', getsockopt($socket, SOL_SOCKET, SO_ERROR) and die "$!\n";
    syswrite($socket, pack 'H*', $request) or die "$!\n";
    until (length $answer >= $limit || is_whole($answer)) {
      $wait->('read');
      my $count = sysread($socket, $answer, $limit - length $answer, length $answer);
      last unless $count || !defined $count && $!{EAGAIN};
    }
    die "closed with no answer\n" unless length $answer;
  };
  chomp(my $error = $@);
  report('data', $id, unpack 'H*', $_) for unpack '(a2000)*', $answer;
  report('end', $id, sprintf('%.1f', 1000 * ($timeout - $left)), $error);
}

report('ready');
while (my $line = <STDIN>) {
  my @words = split ' ', $line;
  my $pid = fork;
  report('broken', $words[0]) unless defined $pid;
  next unless defined $pid && $pid == 0;
  probe(@words);
  exit 0;
}
