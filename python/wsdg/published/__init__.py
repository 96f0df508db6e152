"""The method of Niu, Li and Xu (2015) as they print it, on the compiled core."""
