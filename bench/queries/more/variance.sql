SELECT sum((x - 0.5) * (x - 0.5)), sum((x - 0.5) * (y - 0.5)), count(x * y) FROM t WHERE z > 0.05;
