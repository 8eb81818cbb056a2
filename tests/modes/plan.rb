puts GC.config.values_at(:implementation, :mmtk_plan).join(" ")
