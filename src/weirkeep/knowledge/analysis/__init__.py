"""Algorithms on one namespace's graph, held in memory. Pure: the same graph gives the same answer in any order."""
