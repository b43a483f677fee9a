package ui

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"zklocks/internal/znode"
	"zklocks/model"
)

func (n *namespace) inspectable(o *Options) {
	o.Inspect = func(_ context.Context, path string) (model.Inspection, error) {
		acl := []znode.ACL{{Perms: 31, Scheme: "digest", ID: "ops:c2VjcmV0"}, {Perms: 1, Scheme: "world", ID: "anyone"}}
		return model.Inspection{Data: []byte(n.data[path]), Stat: n.stats[path], ACL: acl}, nil
	}
}

func TestInspectorShowsAllOfANode(t *testing.T) {
	n := newNamespace(t)
	data := `{"owner":"batch-2","notes":[` + strings.Repeat(`"x",`, 100) + `"last \u001b[2J"]}`
	n.create("/dlock/config", data, 0)
	d := n.open(n.inspectable)
	d.press("i")
	for _, want := range []string{
		"Owner no session", "Children none, and it never had one", "digest:ops may read, write, create children", "world:anyone may read",
		"it is protected: it holds data. No flag lifts that", "as JSON", `"owner": "batch-2",`,
	} {
		assert.Contains(t, d.dialog(), want)
	}
	assert.NotContains(t, d.screen(), "c2VjcmV0")
	assert.NotContains(t, d.screen(), "last")
	assert.Contains(t, d.press("G"), `"last \u001b[2J"`)
	d.press("x", "y")
	d.waitForCopy(data)
	assert.Contains(t, d.press("x"), `00000000 7b 22 6f 77 6e 65 72 22  3a 22 62 61 74 63 68 2d |{"owner":"batch-|`)
	assert.NotContains(t, d.press("Esc"), "Children")
}

func TestKeysThatArriveTogetherWorkInADialog(t *testing.T) {
	n := newNamespace(t)
	n.create("/dlock/a", "first", 0)
	n.create("/dlock/b", "\x00"+strings.Repeat("line\n", 100)+"the end", 0)
	d := n.open(n.inspectable)
	require.Contains(t, d.press("i"), "first")
	require.Contains(t, d.press("qji"), "as hex", "the keys after the one that closes it go to the list")
	assert.Contains(t, d.press("xG"), "the end")
	assert.NotContains(t, d.press("kkk"), "the end")
}

func TestInspectorKeepsBinaryDataInert(t *testing.T) {
	n := newNamespace(t)
	n.queue("/dlock/job", "\x1b[2J\xff", holderSession)
	d := n.open(n.inspectable)
	d.press("i")
	assert.Contains(t, d.dialog(), "it is held, not empty. It can go once its queue is empty")
	d.press("Esc", "Tab", "i")
	assert.Contains(t, d.dialog(), "session 0xf27918ca11740225; it goes when that ends")
	assert.Contains(t, d.dialog(), "1b 5b 32 4a ff")
	assert.Contains(t, d.press("x"), `\x1b[2J\xff`)
	d.press("y")
	d.waitForCopy(`\x1b[2J\xff`)
}

func TestInspectorWithoutAServerSaysWhatItLacks(t *testing.T) {
	n := newNamespace(t)
	n.create("/dlock/config", strings.Repeat("x", 5000), 0)
	d := n.open()
	d.press("i")
	assert.Contains(t, d.dialog(), "5,000 bytes, of which only this part is known")
	assert.Contains(t, d.dialog(), "ACL not known")
}

func TestEscGivesUpOnASlowServer(t *testing.T) {
	d := incident(t).open(func(o *Options) {
		o.Inspect = func(ctx context.Context, _ string) (model.Inspection, error) {
			<-ctx.Done()
			return model.Inspection{}, ctx.Err()
		}
	})
	d.send(runes("i"))
	require.Contains(t, d.screen(), "Esc cancels")
	assert.NotContains(t, d.press("Esc"), "Cannot")
	assert.Contains(t, d.press("j"), "2/4")
}
