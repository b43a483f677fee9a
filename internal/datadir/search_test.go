package datadir_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"zklocks/internal/datadir"
	"zklocks/internal/engine"
	"zklocks/internal/findings"
	"zklocks/internal/past"
	"zklocks/internal/search"
	"zklocks/internal/summary"
)

// episodeTimes leaves out the findings of rates, which are dated only to within minutes.
func episodeTimes(result *search.Result) (all []string) {
	for i, e := range result.Episodes {
		if !e.IsOfRates() {
			all = append(all, fmt.Sprint(e.Severity, e.Kind, search.When(&result.Episodes[i])))
		}
	}
	return all
}

func TestASearchOfLogsIsTheSameWithSummariesAndAtEverySecond(t *testing.T) {
	cache, options := t.TempDir(), findings.Options{LongHeld: 2 * time.Minute}
	backend := engine.Past{Source: datadir.Files{Dir: datadir.HoursOfLogs(t, 1)}}
	want, err := search.Window(t.Context(), backend, "/l", past.Window{}, options)
	require.NoError(t, err)
	require.NotEmpty(t, want.Episodes)

	backend.Summaries = summary.NewCache(cache, 1<<20)
	for range 2 {
		got, err := search.Window(t.Context(), backend, "/l", past.Window{}, options)
		require.NoError(t, err)
		require.Equal(t, want, got)
		kept, err := os.ReadDir(cache)
		require.NoError(t, err)
		require.NotEmpty(t, kept)
	}

	slowly, err := search.EverySecond(t.Context(), backend, "/l", past.Window{}, options)
	require.NoError(t, err)
	require.Equal(t, episodeTimes(slowly), episodeTimes(want))
	require.Less(t, want.Looks, slowly.Looks/4)
}
