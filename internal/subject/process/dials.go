package process

import (
	"context"
	"net"
	"regexp"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/racer/racer/internal/sandbox"
	"github.com/racer/racer/internal/sim/gate"
)

// dialledIn returns what tells the attempt's run of an address that could not be reached.
func dialledIn(ctx context.Context) func(address string) {
	if session := gate.SessionOf(ctx); session != nil {
		return session.Dialled
	}
	return func(string) {}
}

// answerLookups answers until the socket is closed: that every name leads to the relayed ports, or else that none exists.
func answerLookups(socket net.PacketConn, relays bool, dialled func(string)) {
	for packet := make([]byte, 1500); ; {
		length, from, err := socket.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:length]) != nil {
			continue
		}
		reply := dnsmessage.Message{Questions: query.Questions}
		reply.Header = dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true, RCode: dnsmessage.RCodeNameError}
		for _, question := range query.Questions {
			switch {
			case question.Type == dnsmessage.TypePTR:
			case relays && question.Type == dnsmessage.TypeA:
				reply.RCode = dnsmessage.RCodeSuccess
				reply.Answers = append(reply.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
					Body:   &dnsmessage.AResource{A: sandbox.RelayAddress.As4()},
				})
			case relays && question.Type == dnsmessage.TypeAAAA:
				reply.RCode = dnsmessage.RCodeSuccess
			default:
				dialled(strings.TrimSuffix(question.Name.String(), "."))
			}
		}
		if answer, err := reply.Pack(); err == nil {
			_, _ = socket.WriteTo(answer, from) // Its sender may have gone.
		}
	}
}

// unreachable is Go's error for a dial that needs no lookup, or to a port that is not relayed. Only the program's own output can tell of that.
var unreachable = regexp.MustCompile(`dial (?:tcp|udp)[46]? (?:(\S+): connect: network is unreachable|(10\.\S+): connect: connection refused)`)

// dialFinder is given that output as it comes, since a session takes no notes once it is over.
type dialFinder func(address string)

func (dialled dialFinder) Write(output []byte) (int, error) {
	for _, match := range unreachable.FindAllSubmatch(output, -1) {
		dialled(string(match[1]) + string(match[2]))
	}
	return len(output), nil
}
