package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/racer/racer/reports"
)

// indexVariable is what Kubernetes sets in each pod of an Indexed Job.
const indexVariable = "JOB_COMPLETION_INDEX"

func shardText(shard *reports.Shard) string { return fmt.Sprintf("%d/%d", shard.Index, shard.Count) }

func parseShard(text string) (*reports.Shard, error) {
	indexText, countText, both := strings.Cut(text, "/")
	if !both {
		indexText, countText = "", text
	}
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 {
		return nil, fmt.Errorf("want I/N, such as 0/4, or N alone with %s set", indexVariable)
	}
	if indexText == "" {
		if indexText = os.Getenv(indexVariable); indexText == "" {
			return nil, fmt.Errorf("it has no index, and %s is not set; want I/N, such as 0/%d", indexVariable, count)
		}
	}
	index, err := strconv.Atoi(indexText)
	if err != nil || index < 0 || index >= count {
		return nil, fmt.Errorf("the index %q is not one of 0 to %d", indexText, count-1)
	}
	return &reports.Shard{Index: index, Count: count}, nil
}
