package process

import (
	"crypto/tls"
	"sync"

	"k8s.io/client-go/util/cert"
)

// identity is a certificate for loopback. authority is in PEM, and holds the one that signed it.
type identity struct {
	certificate tls.Certificate
	authority   []byte
}

// processIdentity is made once, and its key never leaves memory.
var processIdentity = sync.OnceValues(func() (*identity, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	return &identity{certificate, chain}, err
})
