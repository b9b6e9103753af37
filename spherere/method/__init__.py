"""The mathematics, on arrays. Nothing here knows of Spark, Horovod or storage."""
