# One guest's side of `reach --live`, run in that guest's network namespace.
#   answer ADDRESSES PORTS   holds ports open until killed; PORTS is like tcp/22,udp/53
#   try FLOW...              prints each flow that was answered; FLOW is like 10.0.0.5:tcp/22
use strict;
use warnings;
use IO::Select;
use IO::Socket::INET;
use Socket;

$| = 1;
my ($mode, @arguments) = @ARGV;
# Each guest's own, or a router that sent the same would seem to have relayed it. Of even length.
my $text = sprintf 'range-studio reach %09d', rand 1e9;

sub answer {
    my ($addresses, $ports) = @_;
    my $sockets = IO::Select->new;
    for my $service (split /,/, $ports) {
        my ($protocol, $port) = split m{/}, $service;
        for my $address (split /,/, $addresses) {
            my @listen = $protocol eq 'tcp' ? (Listen => 1024, ReuseAddr => 1) : ();
            my $socket = IO::Socket::INET->new(
                Proto => $protocol, LocalAddr => $address, LocalPort => $port, Blocking => 0, @listen);
            if ($socket) { $sockets->add($socket) } else { print "busy $service\n" }
        }
    }
    print "ready\n";
    close STDOUT;
    while (1) {
        for my $socket ($sockets->can_read) {
            if ($socket->socktype == SOCK_STREAM) { $socket->accept; next }
            my $peer = recv $socket, my $bytes, 100, 0;
            send $socket, $bytes, 0, $peer if $peer;
        }
        sleep 1 unless $sockets->count;
    }
}

sub echo_request {
    my $body = pack('nn', $$ & 0xffff, 1) . $text;
    my $sum = 0x0800;
    $sum += $_ for unpack 'n*', $body;
    $sum = ($sum & 0xffff) + ($sum >> 16) while $sum > 0xffff;
    return pack('CCn', 8, 0, ~$sum & 0xffff) . $body;
}

sub try {
    my %open = map { $_ => 0 } @_;
    my $udp = IO::Socket::INET->new(Proto => 'udp', LocalPort => 49152, Blocking => 0)
        || IO::Socket::INET->new(Proto => 'udp', Blocking => 0);
    socket my $icmp, PF_INET, SOCK_RAW, 1 or die "icmp: $!";
    my ($connecting, %flow_of) = IO::Select->new;
    # Each round repeats what is still unanswered, so that one lost packet decides nothing.
    for my $round (1 .. 5) {
        for my $flow (grep { !$open{$_} } keys %open) {
            my ($address, $protocol, $port) = split m{[:/]}, $flow;
            my $peer = sockaddr_in($port // 0, inet_aton $address);
            send $icmp, echo_request(), MSG_DONTWAIT, $peer if $protocol eq 'icmp';
            send $udp, $text, 0, $peer if $protocol eq 'udp';
            next unless $protocol eq 'tcp' && $round == 1;
            my $socket = IO::Socket::INET->new(Proto => 'tcp', Blocking => 0) or die "tcp: $!";
            $socket->blocking(0);
            connect $socket, $peer;
            $flow_of{fileno $socket} = $flow;
            $connecting->add($socket);
        }
        select undef, undef, undef, 0.5;
        for my $socket ($connecting->can_write(0)) {
            $open{$flow_of{fileno $socket}} = 1 if $socket->connected;
            $connecting->remove($socket);
        }
        while (my $peer = recv $udp, my $bytes, 100, MSG_DONTWAIT) {
            my ($port, $address) = sockaddr_in $peer;
            $open{inet_ntoa($address) . ":udp/$port"} = 1;
        }
        while (my $peer = recv $icmp, my $packet, 200, MSG_DONTWAIT) {
            my $is_reply = substr($packet, 20, 1) eq "\0" && index($packet, $text) > 0;
            $open{inet_ntoa((sockaddr_in $peer)[1]) . ':icmp'} = 1 if $is_reply;
        }
        last unless grep { !$_ } values %open;
    }
    print "$_\n" for grep { $open{$_} } keys %open;
}

$mode eq 'answer' ? answer(@arguments) : try(@arguments);
