SELECT count(*), sum(a + b) FROM t WHERE c = 4711 AND y > 0.5;
