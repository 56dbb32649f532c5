package check

import (
	"strings"
	"testing"

	"github.com/racer/racer/reports"
)

// byHand does for itself what a manager would, as a main on plain client-go does. Its DNS drops the error of a delete.
const byHand = `package main

import (
	"context"
	"errors"
	"log"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

var onlyOne = make(chan struct{})

func untilSignal() context.Context {
	close(onlyOne)
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() { <-signals; cancel() }()
	return ctx
}

func lead(run func(context.Context) error) error {
	files, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	if err := files.Add(os.TempDir()); err != nil {
		return err
	}
	go func() {
		for range files.Events {
		}
	}()
	probes := http.Server{Addr: ":8081"}
	go func() { log.Fatal(probes.ListenAndServe()) }()
	leaderelection.RunOrDie(untilSignal(), leaderelection.LeaderElectionConfig{
		Lock:          &resourcelock.LeaseLock{LeaseMeta: metav1.ObjectMeta{Name: "lock"}, LockConfig: resourcelock.ResourceLockConfig{Identity: "me"}},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { log.Fatal(run(ctx)) },
			OnStoppedLeading: func() { log.Fatal("lost the lease") },
		},
	})
	return nil
}

type dns struct{}

var service = &http.Client{Transport: &http.Transport{}}

func (dns) call(ctx context.Context, method, host, body string) error {
	request, _ := http.NewRequestWithContext(ctx, method, "https://me:hunter2@dns.invalid/hosts/"+host+"?token=hunter2", strings.NewReader(body))
	response, err := service.Do(request)
	if err != nil {
		return errors.New("the DNS is down")
	}
	if response.StatusCode >= 300 {
		return errors.New(response.Status)
	}
	return response.Body.Close()
}

func (d dns) Set(ctx context.Context, host, target string) error { return d.call(ctx, "PUT", host, target) }

func (d dns) Remove(ctx context.Context, host string) error {
	_ = d.call(ctx, "DELETE", host, "")
	return nil
}
`

func (p project) raceByHand(t *testing.T) {
	p.edit(t, "cmd/byhand.go", "", byHand)
	p.edit(t, "cmd/main.go", "run(ctrl.SetupSignalHandler())", "lead(run)")
	p.edit(t, "cmd/main.go", "Client: mgr.GetClient(),", "DNS: dns{}, Client: mgr.GetClient(),")
	p.edit(t, "internal/controller/website_controller.go", "r.withdraw(ctx, req.NamespacedName)", "nil")
	check := func(t *testing.T, answers string, wantStatus int) *reports.Result {
		p.edit(t, "racer.yaml", "", "version: 1\nonlyMoves: [server-error]\nhttp: "+answers)
		result := p.result(t, wantStatus, "check")
		if strings.Contains(result.String(), "hunter2") {
			t.Errorf("a password is told:\n%s", result)
		}
		return result
	}
	t.Run("a service that stores", func(t *testing.T) {
		result := check(t, "[{match: dns.invalid}]", 1)
		if wantOne(t, result, reports.Unfinished, "HTTP dns.invalid/hosts/"); !strings.Contains(result.String(), "byhand.go") {
			t.Errorf("want the line of the request:\n%s", result)
		}
	})
	t.Run("one that only answers", func(t *testing.T) {
		if text := check(t, "[{match: ^PUT, status: 201}]", 0).String(); !strings.Contains(text, "DELETE https://dns.invalid/hosts/") || strings.Contains(text, "PUT https") {
			t.Errorf("want the request that got no answer named:\n%s", text)
		}
	})
}
