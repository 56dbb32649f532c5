package store

import "go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

// maxEntryBytes is etcd's default limit on a request, of which the object is all but a few hundred bytes.
const maxEntryBytes = 3 << 19

// checkSize refuses with etcd's own error. The handlers know it, and try again without managed fields.
func checkSize(entry *Entry) error {
	if len(entry.key)+len(entry.data) > maxEntryBytes {
		return rpctypes.ErrRequestTooLarge
	}
	return nil
}
