package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

const (
	barInterval  = 100 * time.Millisecond
	lineInterval = 10 * time.Second
	noticeAfter  = 2 * time.Second
	barSteps     = 1000
)

// progress tells how a campaign goes, on stderr: as a bar on a terminal, and otherwise in lines.
type progress struct {
	campaign  *campaign
	scenarios int
	began     time.Time
	bar       *progressbar.ProgressBar
	closed    chan struct{}
	ticking   sync.WaitGroup

	mu              sync.Mutex
	name            string
	nameSince       time.Time
	done            int
	before, current counts
	// remaining is about how long the present scenario's one-move schedules will take.
	remaining time.Duration
}

type counts struct{ schedules, findings, undisturbed int }

func (c *campaign) startProgress(scenarios int) *progress {
	p := &progress{campaign: c, scenarios: scenarios, began: time.Now(), closed: make(chan struct{})}
	interval := lineInterval
	if isTerminal(c.stderr) {
		interval = barInterval
		p.bar = progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(c.stderr), progressbar.OptionSetWidth(12), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
	}
	p.ticking.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				p.show()
			case <-p.closed:
				return
			}
		}
	})
	return p
}

func (p *progress) begin(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.name, p.nameSince = oneLine(name), time.Now()
}

func (p *progress) update(status harness.Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current, p.remaining = counts{status.Schedules, status.Findings, status.Undisturbed}, status.Remaining
	var news string
	switch {
	case time.Since(p.nameSince) < noticeAfter:
		// A quick search is over before anyone could read it.
		return
	case status.Found != "":
		news = "looking into " + status.Found
	case status.Confirmed != "":
		news = "found: " + status.Confirmed
	case status.Replaying != "":
		news = "replaying on envtest: " + status.Replaying
	default:
		return
	}
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.campaign.say("%s: %s", p.name, oneLine(news))
}

func (p *progress) end(result *reports.Result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done++
	p.remaining = 0
	p.before, p.current = counts{schedules: p.before.schedules + result.Schedules, findings: p.before.findings + len(result.Findings)}, counts{}
	if p.bar == nil && p.campaign.fuzzing {
		p.line()
	}
}

func (p *progress) show() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil {
		p.line()
		return
	}
	p.bar.Describe(p.totals())
	// A full bar would count as finished, and stop drawing.
	_ = p.bar.Set(min(barSteps-1, int(p.fraction()*barSteps)))
}

func (p *progress) line() {
	p.campaign.say("%s: %d/%d done, %s (%s)", time.Since(p.began).Round(time.Second), p.done, p.scenarios, p.totals(), p.name)
}

func (p *progress) totals() string {
	schedules := p.before.schedules + p.current.schedules
	if schedules == 0 && p.current.undisturbed > 0 {
		// With a binary these take minutes.
		return counted(p.current.undisturbed, "undisturbed run") + " before the first schedule"
	}
	rate := float64(schedules) / max(time.Since(p.began), time.Millisecond).Seconds()
	unit := "s"
	if rate < 1 {
		rate, unit = rate*60, "min"
	}
	text := fmt.Sprintf("%s, %.0f/%s, %s", counted(schedules, "schedule"), rate, unit, counted(p.before.findings+p.current.findings, "finding"))
	if p.remaining >= time.Second {
		text += fmt.Sprintf(", about %s left", p.remaining.Round(time.Second))
	}
	return text
}

func (p *progress) fraction() float64 {
	budget, done := p.campaign.budget, float64(p.done)
	if budget.runs > 0 {
		done += float64(p.current.schedules) / float64(budget.runs)
	}
	done /= float64(p.scenarios)
	if budget.duration > 0 {
		return max(done, time.Since(p.began).Seconds()/budget.duration.Seconds())
	}
	return done
}

func (p *progress) close() {
	close(p.closed)
	p.ticking.Wait()
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
