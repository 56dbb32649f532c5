// Package harness finds races in code that writes to Kubernetes.
//
// Give [Check] the objects that exist and the code under test, the subject:
//
//	harness.Check(t, harness.Scenario{
//		Given: []client.Object{orphan},
//		Subject: func(ctx context.Context, env *harness.Env) error {
//			return mypkg.Prune(ctx, env.Client)
//		},
//	})
//
// racer runs the subject undisturbed and derives, from what it read and wrote,
// what a rival writer could do. It then tries those moves in the gaps
// between the subject's calls. An outcome that no serial order of subject and
// rival gives is a race, and is reported as the smallest story that shows it.
//
// To test an operator, set [Scenario.Manager] in place of the subject: its real
// watches, queues and workers are then raced too.
//
// [Explore] returns the result instead of failing a test, and [Replay] runs a
// saved trace again. The subject runs many times, always against an API server
// that racer started: never against the user's cluster.
package harness
