forbidden: [aws_eks_cluster]
