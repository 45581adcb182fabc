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
	requests, verdicts, findings                *prometheus.CounterVec
	callbackErrors, downloadErrors, undelivered prometheus.Counter
	ackSeconds, runSeconds                      prometheus.Histogram
}

func newMetrics(registry *prometheus.Registry, runs *queue.Queue) metrics {
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), backlog{runs})
	factory := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: "plangate_" + name, Help: help}, labels)
	}
	histogram := func(name, help string, first float64) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: "plangate_" + name, Help: help, Buckets: prometheus.ExponentialBuckets(first, 2.5, 12)})
	}
	m := metrics{
		requests:       counters("requests_total", "Run task requests, by what became of them.", "result"),
		verdicts:       counters("verdicts_total", "Verdicts, by stage and result.", "stage", "result"),
		findings:       counters("findings_total", "Findings in verdicts, by rule and level.", "rule", "level"),
		callbackErrors: counters("callback_errors_total", "Callbacks that failed.").WithLabelValues(),
		downloadErrors: counters("download_errors_total", "Downloads that failed in a way that may pass.").WithLabelValues(),
		undelivered:    counters("undelivered_total", "Runs that ended without a delivered verdict.").WithLabelValues(),
		ackSeconds:     histogram("acknowledge_seconds", "Time to store and acknowledge a run.", 0.001),
		runSeconds:     histogram("run_seconds", "Time from accepting a run to delivering its verdict.", 0.025),
	}
	// An alert on an increase misses the first event of a series that starts with it.
	for _, result := range receipts {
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
	depthMetric    = prometheus.NewDesc("plangate_queue_depth", "Accepted runs that have not ended, on all replicas.", nil, nil)
	ageMetric      = prometheus.NewDesc("plangate_queue_oldest_seconds", "Age of the oldest run that has not ended.", nil, nil)
	databaseMetric = prometheus.NewDesc("plangate_database_up", "Whether the database answered this scrape.", nil, nil)
)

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
