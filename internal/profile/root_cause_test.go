package profile_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"zklocks/internal/profile"
	"zklocks/internal/znode"
)

// blamed gives the seconds of waiting that each session is blamed for.
func (r *rig) blamed() map[znode.SessionID]int {
	seconds := map[znode.SessionID]int{}
	for _, row := range r.Report(profile.BySession).Rows {
		if blocked := int(row.Blocked.Round(time.Second).Seconds()); blocked > 0 {
			seconds[row.Session] = blocked
		}
	}
	return seconds
}

// chain has session 3 hold ledger, 2 hold invoice and wait for ledger, and three threads of 1 wait for invoice.
func (r *rig) chain() (ledger, waitForLedger, invoice string) {
	ledger = r.create("/ledger/"+mutex+"#", 3)
	invoice = r.create("/invoice/"+mutex+"#", 2)
	waitForLedger = r.create("/ledger/"+mutex+"#", 2)
	for range 3 {
		r.create("/invoice/"+mutex+"#", 1)
	}
	return ledger, waitForLedger, invoice
}

func TestBlameGoesToTheRootOfAChain(t *testing.T) {
	r := listening(t)
	ledger, wait, invoice := r.chain()
	r.pass(time.Minute)
	assert.Equal(t, map[znode.SessionID]int{3: 240}, r.blamed())
	assert.Equal(t, 240*time.Second, r.row(profile.ByHost, "h3").Blocked)
	assert.Equal(t, znode.SessionID(3), r.row(profile.ByLock, "/invoice").Behind.Session)

	r.delete(ledger)
	r.pass(10 * time.Second)
	r.delete(wait, invoice)
	assert.Equal(t, map[znode.SessionID]int{3: 240, 2: 30}, r.blamed(), "what it held up after its wait is its own")
}

func TestBlameGoesToTheRootOfAChainThatWasThereAlready(t *testing.T) {
	r := newRig(t, profile.Options{})
	r.chain()
	r.pass(time.Hour)
	r.listen()
	r.pass(5 * time.Second)
	assert.Equal(t, map[znode.SessionID]int{3: 20}, r.blamed())
}

func TestBlameGoesThroughRetriesAndPastTheCulpritsOtherThreads(t *testing.T) {
	r := listening(t)
	_, wait, _ := r.chain()
	for range 12 {
		r.pass(time.Second)
		otherThread := r.create("/invoice/"+mutex+"#", 3)
		r.pass(4 * time.Second)
		r.delete(otherThread)
		r.delete(wait)
		wait = r.create("/ledger/"+mutex+"#", 2)
	}
	assert.Equal(t, map[znode.SessionID]int{3: 60 + 180 + 48}, r.blamed())
}

func TestOtherThreadsPassNoBlameOn(t *testing.T) {
	r := listening(t)
	r.create("/nightly/"+mutex+"#", 2)
	r.create("/nightly/"+mutex+"#", 3)
	r.pass(time.Minute)
	r.create("/ledger/"+mutex+"#", 3)
	r.create("/ledger/"+mutex+"#", 1)
	for range 600 {
		holder, waiter := r.create("/hot/"+mutex+"#", 4), r.create("/hot/"+mutex+"#", 3)
		r.pass(100 * ms)
		r.delete(waiter)
		r.delete(holder)
	}
	assert.Equal(t, map[znode.SessionID]int{2: 120, 3: 60, 4: 60}, r.blamed())
}

func TestBlameGoesDownALongChain(t *testing.T) {
	const sessions = 2000
	r := listening(t)
	for i := range znode.SessionID(sessions) {
		r.create(fmt.Sprintf("/l/%d/%s#", uint64(i), mutex), i+1)
		r.create(fmt.Sprintf("/l/%d/%s#", uint64(i), mutex), i+2)
	}
	r.pass(time.Minute)
	assert.Equal(t, map[znode.SessionID]int{1: 60 * sessions}, r.blamed())
}

func TestEqualWaitsAreAlwaysToldAlike(t *testing.T) {
	r := listening(t)
	for i := range znode.SessionID(10) {
		r.create(fmt.Sprintf("/l/%d/%s#", uint64(i), mutex), 1+i)
		r.create(fmt.Sprintf("/l/%d/%s#", uint64(i), mutex), 100+i)
	}
	r.pass(time.Minute)
	for range 10 {
		row := r.row(profile.ByShape, "/l/*")
		assert.Equal(t, "/l/0", row.WaitedAt.Name)
		assert.EqualValues(t, 1, row.Behind.Session)
	}
}
