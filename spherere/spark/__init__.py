"""The job as Spark stages. Only this package imports pyspark."""
