package runtask

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/plangate/plangate/runtask/queue"
)

type metrics struct {
	requests, verdicts, findings   *prometheus.CounterVec
	callbackErrors, downloadErrors prometheus.Counter
	undelivered, overrides         prometheus.Counter
	ackSeconds, runSeconds         prometheus.Histogram
}

func newMetrics(registry *prometheus.Registry, runs *queue.Queue) metrics {
	registry.MustRegister(collectors.NewGoCollector(), backlog{runs})
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: "plangate_" + name, Help: help}, labels)
	}
	counter := func(name, help string) prometheus.Counter { return counters(name, help).WithLabelValues() }
	histogram := func(name, help string, first float64) prometheus.Histogram {
		buckets := prometheus.ExponentialBuckets(first, 2.5, 12)
		return factory.NewHistogram(prometheus.HistogramOpts{Name: "plangate_" + name, Help: help, Buckets: buckets})
	}
	m := metrics{
		requests:       counters("requests_total", "Run task requests, by what became of them.", "result"),
		verdicts:       counters("verdicts_total", "Verdicts, by stage and result.", "stage", "result"),
		findings:       counters("findings_total", "Findings in verdicts, by rule and level.", "rule", "level"),
		callbackErrors: counter("callback_errors_total", "Callbacks that failed."),
		downloadErrors: counter("download_errors_total", "Downloads that failed in a way that may pass."),
		undelivered:    counter("undelivered_total", "Runs that ended without a delivered verdict."),
		overrides:      counter("overrides_total", "Verdicts in which an override let something through."),
		ackSeconds:     histogram("acknowledge_seconds", "Time to store and acknowledge a run.", 0.001),
		runSeconds:     histogram("run_seconds", "Time from accepting a run to delivering its verdict.", 0.025),
	}
	// An alert on an increase misses the first event of a series that starts with it.
	for result := range statuses {
		m.requests.WithLabelValues(string(result))
	}
	for _, stage := range stages {
		for _, result := range []string{"passed", "failed", "unchecked"} {
			m.verdicts.WithLabelValues(string(stage), result)
		}
	}
	return m
}

// backlog reads the queue when it is scraped.
type backlog struct{ runs *queue.Queue }

var (
	depthMetric    = describe("queue_depth", "Accepted runs that have not ended, on all replicas.")
	ageMetric      = describe("queue_oldest_seconds", "Age of the oldest run that has not ended.")
	databaseMetric = describe("database_up", "Whether the database answered this scrape.")
)

func describe(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("plangate_"+name, help, nil, nil)
}

func (backlog) Describe(to chan<- *prometheus.Desc) {
	to <- depthMetric
	to <- ageMetric
	to <- databaseMetric
}

func (b backlog) Collect(to chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	up := 0.0
	if depth, age, err := b.runs.Backlog(ctx); err == nil {
		up = 1
		to <- prometheus.MustNewConstMetric(depthMetric, prometheus.GaugeValue, float64(depth))
		to <- prometheus.MustNewConstMetric(ageMetric, prometheus.GaugeValue, age.Seconds())
	}
	to <- prometheus.MustNewConstMetric(databaseMetric, prometheus.GaugeValue, up)
}
