package subject

import (
	"errors"
	"fmt"

	"github.com/racer/racer/internal/model"
)

// Shielded calls code of the scenario's and returns a panic as a *model.Panic.
func Shielded(code func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = recovered(value)
		}
	}()
	return code()
}

// recovered must be called while the panic's frames are still on the stack.
func recovered(value any) *model.Panic {
	return &model.Panic{Value: fmt.Sprint(value), Stack: model.Callers().FromPanic()}
}

// Panicked returns the panic that the error stands for, or nil.
func Panicked(err error) *model.Panic {
	p, _ := errors.AsType[*model.Panic](err)
	return p
}
