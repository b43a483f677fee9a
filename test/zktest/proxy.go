package zktest

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"zklocks/internal/wire"
)

// Proxy stands between a client and a server, and injects faults. Four-letter
// words and TLS pass through it too, without being counted.
type Proxy struct {
	Addr string

	t       testing.TB
	running sync.WaitGroup

	mu           sync.Mutex
	listener     net.Listener
	upstream     string
	links        context.Context // ends when the current connections are cut
	cutLinks     context.CancelFunc
	resumed      chan struct{} // nil unless stalled
	delay        time.Duration
	disguise     disguise
	silenced     bool
	throttle     func(wire.Op) bool
	largestReply int
	counts       map[wire.Op]int
	refused      int
	hooks        map[wire.Op][]func()
	cutAfter     map[wire.Op]bool
}

// NewProxy forwards a loopback port to upstream until the test ends.
func NewProxy(t testing.TB, upstream string) *Proxy {
	t.Helper()
	p := &Proxy{
		Addr:     loopbackAddr(ReservePort(t)),
		t:        t,
		upstream: upstream,
		counts:   map[wire.Op]int{},
		hooks:    map[wire.Op][]func(){},
		cutAfter: map[wire.Op]bool{},
	}
	p.links, p.cutLinks = context.WithCancel(context.Background())
	p.Refuse(false)
	t.Cleanup(func() {
		p.Refuse(true)
		p.locked(func() { p.cutLinks() })
		p.running.Wait()
	})
	return p
}

// Stall stops forwarding, on old connections and new, and closes none.
func (p *Proxy) Stall() {
	p.locked(func() {
		if p.resumed == nil {
			p.resumed = make(chan struct{})
		}
	})
}

// Resume forwards again, starting with what Stall held back.
func (p *Proxy) Resume() {
	p.locked(func() {
		if p.resumed != nil {
			close(p.resumed)
			p.resumed = nil
		}
	})
}

// Cut drops every connection. Clients may connect again.
func (p *Proxy) Cut() {
	p.locked(func() {
		p.cutLinks()
		p.links, p.cutLinks = context.WithCancel(context.Background())
	})
}

// Refuse closes or reopens the port. Open connections stay: see Cut.
func (p *Proxy) Refuse(refuse bool) {
	p.t.Helper()
	p.locked(func() {
		switch {
		case refuse && p.listener != nil:
			p.listener.Close()
			p.listener = nil
		case !refuse && p.listener == nil:
			listener := Listen(p.t, p.Addr)
			p.listener = listener
			p.running.Go(func() { p.accept(listener) })
		}
	})
}

// Delay adds latency in each direction, so a round trip gains twice d. Pipelined
// requests share the wait.
func (p *Proxy) Delay(d time.Duration) { p.locked(func() { p.delay = d }) }

// Retarget sends new connections to another server.
func (p *Proxy) Retarget(addr string) { p.locked(func() { p.upstream = addr }) }

// Count is how many requests of a type clients have sent. The parts of a multi
// are not counted.
func (p *Proxy) Count(op wire.Op) (n int) {
	p.locked(func() { n = p.counts[op] })
	return n
}

// CutAfter lets the server carry out the next request of a type, then drops the
// connection in place of the reply. No later request or watch event gets through.
func (p *Proxy) CutAfter(op wire.Op) { p.locked(func() { p.cutAfter[op] = true }) }

// Before holds back the next request of a type until hook has run, on another
// goroutine. Hooks for one type run in order, one for each request.
func (p *Proxy) Before(op wire.Op, hook func()) {
	p.locked(func() { p.hooks[op] = append(p.hooks[op], hook) })
}

// Throttle has the requests that pick chooses answered as an overloaded server
// does: in their turn, with THROTTLEDOP. Pings never are. nil ends it.
func (p *Proxy) Throttle(pick func(wire.Op) bool) { p.locked(func() { p.throttle = pick }) }

// DropWords leaves four-letter words without an answer, as some load balancers do.
func (p *Proxy) DropWords() { p.locked(func() { p.silenced = true }) }

// LargestReply is the size in bytes of the largest that the server has sent.
func (p *Proxy) LargestReply() (n int) {
	p.locked(func() { n = p.largestReply })
	return n
}

func (p *Proxy) locked(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *Proxy) accept(listener net.Listener) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		p.locked(func() {
			ctx, upstream := p.links, p.upstream
			p.running.Go(func() { p.serve(ctx, client, upstream) })
		})
	}
}

// verdict is what the proxy does with one request.
type verdict struct {
	refuse, cutAfter bool
	hook             func()
	throttle         bool
}

func (p *Proxy) judge(op wire.Op) verdict {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[op]++
	if !p.disguise.knows(op) {
		p.refused++
		return verdict{refuse: true}
	}
	v := verdict{cutAfter: p.cutAfter[op], throttle: p.throttle != nil && op != wire.OpPing && p.throttle(op)}
	delete(p.cutAfter, op)
	if hooks := p.hooks[op]; len(hooks) > 0 {
		v.hook, p.hooks[op] = hooks[0], hooks[1:]
	}
	return v
}
