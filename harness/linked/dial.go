package linked

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/racer/racer/internal/subject"
)

var errNoNetwork = errors.New("racer lets an operator reach no network")

// refuseDials has dials fail before they touch a socket, on which virtual time would stop, and tells the run of them.
// The sandbox refuses those that get past this.
func refuseDials() {
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nameServer{}, nil }}
	// The resolver makes a channel on first use, which must belong to no bubble.
	_, _ = net.DefaultResolver.LookupHost(context.Background(), "localhost")
	if transport, ok := http.DefaultTransport.(*http.Transport); ok {
		// A library's clone of it keeps only this.
		Mocked(transport).DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
			dialled(address)
			return nil, &net.OpError{Op: "dial", Net: network, Err: errNoNetwork}
		}
	}
}

func dialled(address string) {
	if p := subject.Current(); p != nil {
		p.Session().Dialled(address)
	}
}

// nameServer notes the name in a query, and fails.
type nameServer struct{ net.Conn }

func (nameServer) Write(query []byte) (int, error) {
	const lengthPrefix = 2
	var message dnsmessage.Message
	if message.Unpack(query[min(lengthPrefix, len(query)):]) == nil && len(message.Questions) > 0 {
		dialled(strings.TrimSuffix(message.Questions[0].Name.String(), "."))
	}
	return 0, errNoNetwork
}

func (nameServer) SetDeadline(time.Time) error { return nil }
func (nameServer) Close() error                { return nil }
