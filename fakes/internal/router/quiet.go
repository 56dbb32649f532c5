package router

import (
	"context"
	"errors"
	"strings"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/klog/v2"
)

// For some bad requests, such as an apply with an unknown field, k8s.io/apiserver
// logs the error that it also sends, and then sleeps. It does so through a
// process-wide hook, with no context, so this is the only way to keep the fake
// quiet. All other errors reach the handlers as before.
func init() {
	for i, handler := range utilruntime.ErrorHandlers {
		utilruntime.ErrorHandlers[i] = func(ctx context.Context, err error, message string, keysAndValues ...any) {
			if !isServers(err) {
				// Keep the logged file and line those of whoever reported the error.
				handler(klog.NewContext(ctx, klog.FromContext(ctx).WithCallDepth(1)), err, message, keysAndValues...)
			}
		}
	}
}

// isServers also covers a webhook that failed with the policy Ignore.
func isServers(err error) bool {
	_, ignoredWebhook := errors.AsType[*webhook.ErrCallingWebhook](err)
	return ignoredWebhook || err != nil && strings.HasPrefix(err.Error(), "apiserver received an error that is not an metav1.Status")
}
