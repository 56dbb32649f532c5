package process

import (
	"context"
	"net"
	"regexp"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/racer/racer/internal/sim/gate"
)

// dialledIn returns what tells the attempt's run of an address that could not be reached.
func dialledIn(ctx context.Context) func(address string) {
	if session := gate.SessionOf(ctx); session != nil {
		return session.Dialled
	}
	return func(string) {}
}

// refuseLookups answers that no name exists, until the socket is closed.
func refuseLookups(socket net.PacketConn, dialled func(string)) {
	for packet := make([]byte, 1500); ; {
		length, from, err := socket.ReadFrom(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:length]) != nil {
			continue
		}
		for _, question := range query.Questions {
			if question.Type != dnsmessage.TypePTR {
				dialled(strings.TrimSuffix(question.Name.String(), "."))
			}
		}
		header := dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true, RecursionAvailable: true, RCode: dnsmessage.RCodeNameError}
		if answer, err := (&dnsmessage.Message{Header: header, Questions: query.Questions}).Pack(); err == nil {
			_, _ = socket.WriteTo(answer, from) // Its sender may have gone.
		}
	}
}

// unreachable is Go's error for a dial that needs no lookup. Only the program's own output can tell of that.
var unreachable = regexp.MustCompile(`dial (?:tcp|udp)[46]? (\S+): connect: network is unreachable`)

// dialFinder is given that output as it comes, since a session takes no notes once it is over.
type dialFinder func(address string)

func (dialled dialFinder) Write(output []byte) (int, error) {
	for _, match := range unreachable.FindAllSubmatch(output, -1) {
		dialled(string(match[1]))
	}
	return len(output), nil
}
