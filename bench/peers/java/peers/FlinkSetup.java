package peers;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;

/** One JVM, one slot, heap state and object reuse: the least CPU and memory that Flink can run a job with. */
final class FlinkSetup {
  static Configuration of(Settings settings) {
    Map<String, String> options = new HashMap<>();
    options.put("parallelism.default", "1");
    options.put("pipeline.object-reuse", "true");
    options.put("pipeline.generic-types", "false");
    options.put("state.backend.type", "hashmap");
    options.put("execution.checkpointing.interval", settings.commitMs() + "ms");
    options.put("execution.checkpointing.mode", settings.exactlyOnce() ? "EXACTLY_ONCE" : "AT_LEAST_ONCE");
    options.put("execution.checkpointing.dir", Path.of("checkpoints").toUri().toString());
    options.put("execution.checkpointing.timeout", Settings.PATIENCE_MS + "ms");
    options.put("heartbeat.timeout", Settings.PATIENCE_MS + "ms");
    options.put("pekko.ask.timeout", Settings.PATIENCE_MS + "ms");
    options.put("restart-strategy.type", "none");
    options.put("rest.bind-address", "127.0.0.1");
    options.put("jobmanager.bind-host", "127.0.0.1");
    options.put("taskmanager.bind-host", "127.0.0.1");
    options.put("taskmanager.memory.network.min", "4mb");
    options.put("taskmanager.memory.network.max", "4mb");
    options.put("taskmanager.memory.managed.size", "32mb");
    options.put("table.optimizer.agg-phase-strategy", "TWO_PHASE");
    options.put("table.local-time-zone", "UTC");
    if (settings.lowLatency()) {
      options.put("pipeline.auto-watermark-interval", "2ms");
      options.put("execution.buffer-timeout.interval", "1ms");
    }
    return Configuration.fromMap(options);
  }
}
