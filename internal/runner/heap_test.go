package runner

import "testing"

func TestAWorkerIsSpentByWhatItsRunsLeaveAndNotByItsSize(t *testing.T) {
	const large = 1 << 30
	var small, big heap
	for _, c := range []struct {
		heap        *heap
		live, limit int64
		spent       bool
	}{
		{&small, 50 << 20, workerBytes, false},
		{&small, 200 << 20, 600 << 20, false},
		{&small, 300 << 20, 900 << 20, true},
		{&big, large, 3 * large, false},
		{&big, large, 3 * large, false},
	} {
		if limit, spent := c.heap.limit(c.live); limit != c.limit || spent != c.spent {
			t.Errorf("with %d bytes live: got %d and %t, want %d and %t", c.live, limit, spent, c.limit, c.spent)
		}
	}
}
