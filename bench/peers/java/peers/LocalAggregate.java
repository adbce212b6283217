package peers;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * The first phase of a two-phase aggregation, which DataStream leaves to its users: chained to the source, it folds
 * readings by key and slice of time, so that few records cross the keyBy. It empties before each checkpoint, and so
 * has no state.
 */
final class LocalAggregate extends AbstractStreamOperator<Stats> implements OneInputStreamOperator<Stats, Stats> {
  private final long sliceMs;
  private final boolean sessions;
  private final NavigableMap<Long, Map<String, Stats>> slices = new TreeMap<>();
  private Map<String, Stats> current;
  private long currentStart;
  private long watermark = Long.MIN_VALUE;

  LocalAggregate(long sliceMs, boolean sessions) {
    this.sliceMs = sliceMs;
    this.sessions = sessions;
  }

  @Override
  public void processElement(StreamRecord<Stats> record) {
    Stats reading = record.getValue();
    if (reading.first <= watermark) {
      output.collect(record);
      return;
    }
    if (current == null || reading.first < currentStart || reading.first >= currentStart + sliceMs) {
      currentStart = reading.first - reading.first % sliceMs;
      current = slices.computeIfAbsent(currentStart, start -> new HashMap<>());
    }
    current.computeIfAbsent(reading.key, key -> new Stats()).add(reading);
  }

  @Override
  public void processWatermark(Watermark mark) throws Exception {
    watermark = mark.getTimestamp();
    // A slice is needed when it ends; a session's, when it starts, since it may extend a session that is about to fire.
    flush(slices.headMap(sessions ? watermark + 1 : watermark + 1 - sliceMs, true));
    super.processWatermark(mark);
  }

  @Override
  public void prepareSnapshotPreBarrier(long checkpointId) {
    flush(slices);
  }

  private void flush(Map<Long, Map<String, Stats>> due) {
    for (Map<String, Stats> slice : due.values()) {
      for (Stats partial : slice.values()) output.collect(new StreamRecord<>(partial, partial.first));
    }
    due.clear();
    current = null;
  }
}
