package peers;

import java.nio.charset.StandardCharsets;

/** The aggregate of one or more readings of a key. A POJO, so that Flink serializes it without Kryo. */
public class Stats {
  public String key;
  public long first = Long.MAX_VALUE;
  public long last = Long.MIN_VALUE;
  public long count;
  public double speedSum;
  public double altMax = Double.NEGATIVE_INFINITY;
  public double batteryMin = Double.POSITIVE_INFINITY;
  /** The record's bytes, kept only for one that may turn out late. */
  public byte[] raw;

  Stats add(Stats other) {
    key = other.key;
    first = Math.min(first, other.first);
    last = Math.max(last, other.last);
    count += other.count;
    speedSum += other.speedSum;
    altMax = Math.max(altMax, other.altMax);
    batteryMin = Math.min(batteryMin, other.batteryMin);
    return this;
  }

  byte[] windowJson(String key, long start, long end) {
    return ("{\"key\":\"" + key + "\",\"start\":" + start + ",\"end\":" + end + ",\"count\":" + count
            + ",\"values\":{\"speedMps\":{\"avg\":" + speedSum / count + "},\"altM\":{\"max\":" + altMax
            + "},\"batteryPct\":{\"min\":" + batteryMin + "}}}")
        .getBytes(StandardCharsets.UTF_8);
  }
}
