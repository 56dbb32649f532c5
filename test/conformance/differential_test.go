package conformance

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	requests  = flag.Int("requests", 1600, "how many generated requests to compare, at least")
	firstSeed = flag.Int("seed", 0, "the seed of the first sequence")
)

const (
	stepsPerSequence = 100
	// attempts is how often a difference must recur, since a real server does not
	// always agree with itself. See the table in docs/contributing/conformance.md.
	attempts    = 3
	maxFailures = 8
	diffHeading = "(-real +fake)"
)

func TestGeneratedRequests(t *testing.T) {
	servers := startPair(t)
	outcomes := map[verb]map[int]int{}
	compared, repeated, failures := 0, 0, 0
	for seed := *firstSeed; compared < *requests && failures < maxFailures; seed++ {
		family := families[seed%len(families)]
		// The last step shows whatever no reply did.
		steps := append(sequence(family).Example(seed), step{target: family[0], verb: list})
		codes, difference := compare(servers, steps)
		for attempt := 1; difference != "" && attempt < attempts; attempt++ {
			repeated++
			_, earlier, _ := strings.Cut(difference, diffHeading)
			if codes, difference = compare(servers, steps); difference == "" {
				t.Logf("seed %d differed, and then did not:%s", seed, earlier)
			}
		}
		if difference != "" {
			failures++
			t.Errorf("run again with -seed %d -requests 1\n%s", seed, difference)
		}
		for i, code := range codes {
			if outcomes[steps[i].verb] == nil {
				outcomes[steps[i].verb] = map[int]int{}
			}
			outcomes[steps[i].verb][code]++
		}
		compared += len(codes)
	}
	t.Logf("compared %d requests; %d sequences differed; %d were played again", compared, failures, repeated)
	for _, v := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%-18s %v", v, outcomes[v])
		if succeeded := outcomes[v][200] + outcomes[v][201]; succeeded == 0 && compared > 10*stepsPerSequence {
			t.Errorf("no %s succeeded, so the run says little about it", v)
		}
	}
}

// compare plays the steps on both servers, and returns the status codes up to the first difference.
func compare(servers pair, steps []step) (codes []int, difference string) {
	servers.reset()
	onReal, onFake := newPlayer(servers.real), newPlayer(servers.fake)
	var history []string
	for _, s := range steps {
		c, want := onReal.play(s)
		_, got := onFake.play(s)
		body, _ := json.Marshal(c.body)
		history = append(history, fmt.Sprintf("%d %s %s %s %s", want.Code, c.method, c.path, c.contentType, body))
		if !reflect.DeepEqual(want, got) {
			return codes, fmt.Sprintf("request %d, the last of\n%s\n%s\n%s",
				len(history), strings.Join(history, "\n"), diffHeading, cmp.Diff(want, got))
		}
		codes = append(codes, want.Code)
	}
	return codes, ""
}
