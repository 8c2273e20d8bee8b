SELECT min(a * b + c), max(abs(a - b) * 3), min(sqrt(x * x + y * y)) FROM t WHERE c % 7 <> 2;
