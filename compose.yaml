# Put POSTGRES_PASSWORD in a file named .env beside this one. See docs/deploying.md.
services:
  wellkept:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    environment:
      WELLKEPT_DB: postgresql://wellkept@postgres/wellkept
      PGPASSWORD: ${POSTGRES_PASSWORD:?}
      WELLKEPT_WORKERS: "2"
    stop_grace_period: 45s
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_USER: wellkept
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "wellkept"]
      interval: 2s
      retries: 30

volumes:
  postgres:
