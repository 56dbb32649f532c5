package sandbox

import (
	"fmt"
	"path"
	"sync"

	"k8s.io/client-go/util/cert"
)

type keyPair struct{ chain, key []byte }

// loopbackPair is made once, since that is slow.
var loopbackPair = sync.OnceValues(func() (keyPair, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	return keyPair{chain, key}, err
})

func (p *plan) addCertificates(folders []string) error {
	for _, folder := range folders {
		pair, err := loopbackPair()
		if err != nil {
			return fmt.Errorf("making a certificate: %w", err)
		}
		// The chain ends with its authority. An empty file is a Secret's placeholder.
		for name, content := range map[string][]byte{"tls.crt": pair.chain, "tls.key": pair.key, "ca.crt": pair.chain} {
			if name = path.Join(folder, name); len(p.Files[name]) == 0 {
				p.Files[name] = content
			}
		}
	}
	return nil
}
