package summary

import (
	"context"
	"sync/atomic"
)

// Progress counts the parts of every Each under one context. It is safe for concurrent use.
type Progress struct{ done, total atomic.Int64 }

type progressKey struct{}

// WithProgress returns a context under which Each counts its parts.
func WithProgress(ctx context.Context) (context.Context, *Progress) {
	progress := new(Progress)
	return context.WithValue(ctx, progressKey{}, progress), progress
}

// ProgressOf is for work that goes through parts without Each.
func ProgressOf(ctx context.Context) *Progress {
	if progress, ok := ctx.Value(progressKey{}).(*Progress); ok {
		return progress
	}
	return new(Progress)
}

// Expect adds parts that are to come.
func (p *Progress) Expect(parts int) { p.total.Add(int64(parts)) }

// Advance counts parts as done.
func (p *Progress) Advance(parts int) { p.done.Add(int64(parts)) }

// Parts gives how many have been yielded, and how many are known of so far.
func (p *Progress) Parts() (done, total int) {
	done = int(p.done.Load()) // first, so that it is never the greater
	return done, int(p.total.Load())
}
