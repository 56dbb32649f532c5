package controller

import (
	"context"
	"strings"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

// mockDNS keeps its records where racer sees them. Its calls can then fail, and what they leave is compared.
type mockDNS struct{}

func (mockDNS) Set(ctx context.Context, host, target string) error {
	return harness.Outside(ctx, "dns").Put(host, target)
}

func (mockDNS) Remove(ctx context.Context, host string) error {
	return harness.Outside(ctx, "dns").Delete(host)
}

func withDNS(wrap func(DNS) DNS) harness.Scenario {
	s := scenario()
	s.Manager = func(mgr ctrl.Manager) error {
		r := newReconciler(mgr)
		r.DNS = wrap(mockDNS{})
		return r.SetupWithManager(context.Background(), mgr)
	}
	s.OnlyMoves = []reports.MoveKind{reports.MoveDelete, reports.MoveServerError, reports.MoveLostReply, reports.MoveCrash}
	return s
}

func TestNoRecordIsLostOrLeft(t *testing.T) {
	harness.Check(t, withDNS(func(dns DNS) DNS { return dns }))
}

func TestARecordThatIsSetOnlyOnceIsCaught(t *testing.T) {
	flawed := withDNS(func(dns DNS) DNS { return setsOnce{dns, map[string]bool{}} })
	flawed.OnlyMoves, flawed.Expect = []reports.MoveKind{reports.MoveServerError}, []reports.Kind{reports.Unfinished}
	if report := harness.Check(t, flawed).String(); !strings.Contains(report, "dns shop.default.example.com") {
		t.Errorf("want the record in:\n%s", report)
	}
}

// setsOnce saves calls, and takes one that failed for done.
type setsOnce struct {
	DNS
	done map[string]bool
}

func (d setsOnce) Set(ctx context.Context, host, target string) error {
	if d.done[host] {
		return nil
	}
	d.done[host] = true
	return d.DNS.Set(ctx, host, target)
}
