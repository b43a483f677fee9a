package ui

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"zklocks/internal/znode"

	"github.com/stretchr/testify/assert"
)

func TestTheScreenGivesAnAllClearOnlyForALock(t *testing.T) {
	n := newNamespace(t)
	n.create("/dlock/flag", "", 0)
	d := n.open()
	d.press("4")
	assert.Contains(t, d.words(), "Judged 0 locks")
	assert.NotContains(t, d.words(), "Nothing is wrong")
	n.queue("/dlock/job", "alpha", 1)
	d.waitFor("Nothing is wrong with the 1 lock")
}

func TestAnAllClearSaysThatASlowdownWouldNotShowUntilEnoughHasBeenHeard(t *testing.T) {
	for heard, warns := range map[time.Duration]bool{0: true, 12 * time.Minute: true, 13 * time.Minute: false} {
		n := newNamespace(t)
		n.pass(heard)
		n.queue("/dlock/job", "alpha", 1)
		d := n.open()
		d.press("4")
		d.waitFor("Nothing is wrong with the 1 lock")
		assert.Equal(t, warns, strings.Contains(d.words(), "A slowdown would not show, as that takes 13m of events."), "after %s", heard)
	}
}

func TestAHangBehindWhichAllTimeOutIsNotCalledContention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNamespace(t)
		pass := func(d time.Duration) {
			time.Sleep(d) // on synctest's clock
			n.pass(d)
		}
		var queue []string
		for i := range 300 {
			queue = append(queue, n.queue("/dlock/stock", "web", znode.SessionID(1+i%3)))
			if len(queue) == 12 {
				pass(40 * time.Millisecond)
				n.remove(queue[0])
				queue = queue[1:]
			}
		}
		for range 110 { // the holder hangs
			pass(time.Second / 2)
			n.remove(queue[1])
			queue = append(slices.Delete(queue, 1, 2), n.queue("/dlock/stock", "web", 4))
		}
		d := n.open()
		defer d.stop()
		assert.NotContains(t, d.press("4"), "contention")
		assert.Regexp(t, `^warning long-held stock`, d.cursor())
	})
}
